package cache

// This file decides the depth of a private stack: how many places it has.
//
// A deep stack is fast, but only its own processor can use it. When work moves to another
// processor, the objects on the stack are stranded, and the work has to create as many
// again. Two rules limit that:
//
//   - A processor earns its places by using the pool. It starts with freeDepth, and gets
//     one more for each callsPerPlace calls. When a tick finds objects stranded, it takes
//     away the calls that earned their places. So the objects that wandering work makes
//     stay in proportion to its calls, which is the bound that users are promised.
//   - Of the places that it has earned, a stack gets only those that it has needed since
//     the last tick. So light use after a peak keeps few objects private.
const (
	// freeDepth is twice what sync.Pool can strand on a processor.
	freeDepth = 2
	// maxDepth is below onePlace, so that a count fits its bits of shard.counts.
	maxDepth = 64
	// callsPerPlace counts Gets and Puts, so it is a place for each 512 Gets at most.
	callsPerPlace = 1024
	// warmUp is the number of slow calls that open an unused stack. Also, of the calls
	// by processors that have no shard, one in warmUp gives its processor one.
	warmUp = 32
)

// usage is what a shard knows of its processor's calls.
type usage struct {
	credit uint64 // calls that earn places; the hits in shard.counts are added later

	slowCalls uint64 // calls that the stack did not serve; set to warmUp when the gate opens
	fetched   uint64 // objects that Gets had to seek elsewhere since the gate opened
}

// deepen notes a call that the stack cannot serve, and adds places if it may.
// A Put passes the number of its objects. The caller is pinned, and found the
// gate open.
//
//go:norace
func (k *core[T]) deepen(s *shard[T], putting int) {
	u := &s.usage
	u.slowCalls++
	// Objects that were fetched here and come back here get their places at once.
	// A processor that only Gets, or only Puts, gets them slowly: it needs them
	// just to move batches to or from the shelves.
	needed := u.slowCalls / warmUp
	if putting > 0 {
		needed = max(needed, min(u.fetched, uint64(s.count()+putting)))
	}
	earned := freeDepth + (u.credit+s.counts.n/oneHit)/callsPerPlace
	depth := int(min(needed, earned, maxDepth))
	if depth > len(s.stack) {
		s.setDepth(len(s.stack) + k.Quota.reserve(depth-len(s.stack)))
	}
}

// setDepth lengthens the stack.
//
//go:norace
func (s *shard[T]) setDepth(depth int) {
	if len(s.stack) == 1 {
		s.counts.add(-onePlace)
	}
	if depth == 1 {
		s.counts.add(onePlace)
	}
	if depth <= freeDepth {
		s.stack = s.short[:depth]
		return
	}
	if s.long == nil {
		s.long = new(longArray[T])
	}
	if len(s.stack) <= freeDepth {
		move(s.long.items[:len(s.stack)], s.stack)
	}
	s.stack = s.long.items[:depth]
}

// chargeStranded takes away the credit that earned places for n objects, which the
// processor left on its stack from one tick to the next, and makes it warm up again.
//
//go:norace
func (u *usage) chargeStranded(n int) {
	u.credit -= min(u.credit, uint64(max(0, n-freeDepth))*callsPerPlace)
	u.slowCalls = 0
}

// placesOnDeepStacks returns how many objects could be stranded if the work moved to
// other processors now. A tick keeps up to that many victims to replace them, even if
// KeepIdle asks for fewer. Without that, the replacements would be dropped while the work
// stays put, and created again at each move.
//
//go:norace
func placesOnDeepStacks[T any](shelves []*shelf[T]) (n int) {
	if len(shelves) <= 2 { // the base and one shard: no work has moved yet
		return 0
	}
	for _, sh := range shelves[1:] {
		if depth := len(sh.shard.stack); sh.shard.isOpen() && depth > freeDepth {
			n += depth
		}
	}
	return n
}
