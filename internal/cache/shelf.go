package cache

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// A shelf holds objects that any processor may take.
type shelf[T any] struct {
	// Set before the shelf is published.
	shard    *shard[T]  // nil for the base
	index    int        // in core.shelves
	nonEmpty *shelfBits // of its group

	misses, refused atomic.Uint64

	// supplier is the shelf to which this processor's last search for fresh objects led.
	// A Get looks there before it searches, so that each processor that only Gets keeps
	// to one that only Puts, and they do not all empty the same shelf. It is only a
	// hint: if that shelf is empty, the search follows.
	supplier atomic.Pointer[shelf[T]]

	sync.Mutex              // guards the rest
	fresh         stack[T]  // Put since the last tick; a Get reads its length with no lock
	victims       stack[T]  // Put before that
	spare         *chunk[T] // empty chunks
	hits, evicted uint64
}

// A generation names one of a shelf's two stacks.
type generation int

const (
	freshObjects generation = iota
	victimObjects
	generations
)

// A shelfBits has, for each generation, a bit for each of groupSize neighbouring shelves.
// It is set if the shelf may have such objects, so that a search passes over the empty
// shelves without looking at them.
//
// A bit changes under its shelf's lock, and is set before the stack gets an object.
// Only a search that finds the stack empty clears it, so a processor that keeps to its
// own shelf does not write here.
type shelfBits [generations]atomic.Uint64

const groupSize = 64

// withShelf returns a copy of shelves with sh added.
//
//go:norace
func withShelf[T any](shelves []*shelf[T], sh *shelf[T]) []*shelf[T] {
	sh.index, sh.nonEmpty = len(shelves), shelves[len(shelves)-1].nonEmpty
	if sh.index%groupSize == 0 {
		sh.nonEmpty = &new(struct {
			shelfBits
			_ proc.Pad
		}).shelfBits
	}
	longer := make([]*shelf[T], len(shelves)+1)
	for i := range shelves { //nolint:staticcheck // the race detector would see copy
		longer[i] = shelves[i]
	}
	longer[sh.index] = sh
	return longer
}

//go:norace
func (sh *shelf[T]) bit() uint64 { return 1 << (uint(sh.index) % groupSize) }

// markNonEmpty comes before anything is added to the stack of generation g.
//
//go:norace
func (sh *shelf[T]) markNonEmpty(g generation) {
	if sh.nonEmpty[g].Load()&sh.bit() == 0 {
		sh.nonEmpty[g].Or(sh.bit())
	}
}

//go:norace
func (sh *shelf[T]) markEmpty(g generation) { sh.nonEmpty[g].And(^sh.bit()) }

// pushFresh moves src onto the shelf.
//
//go:norace
func (sh *shelf[T]) pushFresh(src []Item[T]) {
	sh.markNonEmpty(freshObjects)
	sh.fresh.push(src, &sh.spare)
}

// addVictims moves all of s onto the shelf.
//
//go:norace
func (sh *shelf[T]) addVictims(s *stack[T]) {
	if s.count() > 0 {
		sh.markNonEmpty(victimObjects)
		sh.victims.absorb(s)
	}
}

// trimSpare keeps just enough empty chunks to hold n objects.
//
//go:norace
func (sh *shelf[T]) trimSpare(n int) {
	link := &sh.spare
	for ; *link != nil && n > 0; link = &(*link).below {
		n -= cap((*link).items)
	}
	*link = nil
}

// findNonEmpty returns a shelf that may have objects of generation g, or nil. Within a
// group it starts at home's position, so that searchers spread out. It passes over
// home's fresh objects: the caller has looked at those, and would only clear a bit
// that its next Put sets again.
//
//go:norace
func (k *core[T]) findNonEmpty(g generation, home *shelf[T]) *shelf[T] {
	shelves := k.shelves()
	for first := 0; first < len(shelves); first += groupSize {
		nonEmpty := shelves[first].nonEmpty
		candidates := nonEmpty[g].Load()
		if g == freshObjects && nonEmpty == home.nonEmpty {
			candidates &^= home.bit()
		}
		if candidates != 0 {
			beyondHome := bits.TrailingZeros64(bits.RotateLeft64(candidates, -home.index))
			return k.shelves()[first+(home.index+beyondHome)%groupSize] // it may be newer than shelves
		}
	}
	return nil
}
