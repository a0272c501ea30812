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
	shard *shard[T] // nil for the base
	index int       // in core.shelves
	stock *stock    // of its group

	misses, refused atomic.Uint64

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

// A stock has, for each generation, a bit for each of groupSize neighbouring shelves,
// so that a search passes over the empty ones without looking at them.
//
// A bit changes under its shelf's lock, and is set before the stack gets an object.
// Only a search that finds the stack empty clears it, so a processor that keeps to its
// own shelf does not write here.
type stock [generations]atomic.Uint64

const groupSize = 64

// withShelf returns a copy of shelves with sh added.
//
//go:norace
func withShelf[T any](shelves []*shelf[T], sh *shelf[T]) []*shelf[T] {
	sh.index, sh.stock = len(shelves), shelves[len(shelves)-1].stock
	if sh.index%groupSize == 0 {
		sh.stock = &new(struct {
			stock
			_ proc.Pad
		}).stock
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

// markStocked comes before anything is added to the stack of generation g.
//
//go:norace
func (sh *shelf[T]) markStocked(g generation) {
	if sh.stock[g].Load()&sh.bit() == 0 {
		sh.stock[g].Or(sh.bit())
	}
}

//go:norace
func (sh *shelf[T]) markEmpty(g generation) { sh.stock[g].And(^sh.bit()) }

// pushFresh moves src onto the shelf.
//
//go:norace
func (sh *shelf[T]) pushFresh(src []Item[T]) {
	sh.markStocked(freshObjects)
	sh.fresh.push(src, &sh.spare)
}

// addVictims moves all of s onto the shelf.
//
//go:norace
func (sh *shelf[T]) addVictims(s *stack[T]) {
	if s.count() > 0 {
		sh.markStocked(victimObjects)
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

// A search visits the shelves that may have objects of one generation. Within each
// group it starts at the position of the searcher's own shelf, so that searchers
// spread out.
type search[T any] struct {
	shelves    []*shelf[T]
	generation generation
	start      int    // within a group
	end        int    // of the group being visited
	left       uint64 // its bits that are yet to be visited, rotated to put start first
}

//go:norace
func (k *core[T]) search(g generation, home *shelf[T]) search[T] {
	return search[T]{shelves: k.shelves(), generation: g, start: home.index % groupSize}
}

// next returns the next shelf, or nil.
//
//go:norace
func (s *search[T]) next() *shelf[T] {
	for {
		for s.left != 0 {
			i := s.end - groupSize + (bits.TrailingZeros64(s.left)+s.start)%groupSize
			s.left &= s.left - 1
			if i < len(s.shelves) { // or else it was added after the search began
				return s.shelves[i]
			}
		}
		if s.end >= len(s.shelves) {
			return nil
		}
		s.left = bits.RotateLeft64(s.shelves[s.end].stock[s.generation].Load(), -s.start)
		s.end += groupSize
	}
}
