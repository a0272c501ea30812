package cache

// A deep private stack is fast, but when work moves to another processor it
// strands what is on the stack, and has to create as many objects again. So:
//
//   - A stack is no deeper than its processor has earned: freeDepth places, and
//     one for each callsPerPlace calls. Objects that a tick finds stranded are
//     paid for out of those calls. This is the bound that users are promised.
//   - Within that, a stack is only as deep as its use since the last tick needs.
//     So light use after a peak keeps little, and the depths tell ageing how many
//     objects the next move may strand.
const (
	// freeDepth is twice what sync.Pool can strand on a processor.
	freeDepth = 2
	// maxDepth is below onePlace, so that a count fits its bits of the tally.
	maxDepth = 64
	// callsPerPlace counts Gets and Puts, so it is a place for each 512 Gets at most.
	callsPerPlace = 1024
	// warmUp is the number of slow calls that earn a processor its shard, and
	// that open an unused stack.
	warmUp = 32
)

// usage is what a shard knows of its processor's calls.
type usage struct {
	credit uint64 // calls, but for the hits still in the tally, less what was stranded

	// Since the stack was last emptied.
	slowCalls uint64
	fetched   uint64 // objects that Gets had to seek elsewhere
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
	// just to trade with the shelves in batches.
	needed := u.slowCalls / warmUp
	if putting > 0 {
		needed = max(needed, min(u.fetched, uint64(s.count()+putting)))
	}
	earned := freeDepth + (u.credit+s.tally.n/oneHit)/callsPerPlace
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
		s.tally.add(-onePlace)
	}
	if depth == 1 {
		s.tally.add(onePlace)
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

// chargeStranded pays for n objects that the processor left on its stack for a
// whole period, and makes it warm up again.
//
//go:norace
func (u *usage) chargeStranded(n int) {
	u.credit -= min(u.credit, uint64(max(0, n-freeDepth))*callsPerPlace)
	u.slowCalls = 0
}

// strandable returns how many objects the work of this period would leave behind
// if it moved to other processors now. Ageing spares that many, or they would be
// dropped while the work stays, and created again at each move.
//
//go:norace
func strandable[T any](shelves []*shelf[T]) (n int) {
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
