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
	// stocked has a bit for each of groupSize neighbouring shelves, so that a
	// search passes over the empty ones without looking at them. A shelf's bit
	// changes under its lock, and is set whenever it has an object. Only a search
	// that finds it empty clears the bit, so a processor that keeps to its own
	// shelf does not write to this word.
	stocked *atomic.Uint64

	misses, refused atomic.Uint64

	sync.Mutex              // guards the rest
	fresh         stack[T]  // Put since the last tick; a search reads its length with no lock
	victims       stack[T]  // Put before that
	spare         *chunk[T] // empty chunks
	hits, evicted uint64
}

const groupSize = 64

// withShelf returns a copy of shelves with sh added.
//
//go:norace
func withShelf[T any](shelves []*shelf[T], sh *shelf[T]) []*shelf[T] {
	sh.index, sh.stocked = len(shelves), shelves[len(shelves)-1].stocked
	if sh.index%groupSize == 0 {
		sh.stocked = &new(struct {
			word atomic.Uint64
			_    proc.Pad
		}).word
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

// push moves src onto one of the shelf's stacks.
//
//go:norace
func (sh *shelf[T]) push(to *stack[T], src []Item[T]) {
	if len(src) > 0 {
		to.push(src, &sh.spare)
		sh.markStocked()
	}
}

//go:norace
func (sh *shelf[T]) markStocked() {
	if sh.stocked.Load()&sh.bit() == 0 {
		sh.stocked.Or(sh.bit())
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

// A search visits the shelves that may have objects. Within each group it starts
// at the position of the searcher's own shelf, so that searchers spread out.
type search[T any] struct {
	shelves []*shelf[T]
	start   int    // within a group
	end     int    // of the group being visited
	left    uint64 // its bits that are yet to be visited, rotated to put start first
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
		s.left = bits.RotateLeft64(s.shelves[s.end].stocked.Load(), -s.start)
		s.end += groupSize
	}
}
