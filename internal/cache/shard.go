package cache

import (
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

// A shard is one processor's part of a Cache: a private stack, and a shelf.
type shard[T any] struct {
	// gate says who may touch the private fields; see gate.go.
	gate atomic.Uint32

	// The private fields. Others may read counts and len(stack), a word each.
	counts counter            // the objects on the stack, and the hits; see below
	stack  []Item[T]          // its length is the depth; the objects come first
	short  [freeDepth]Item[T] // the stack's array whenever the depth fits it
	long   *longArray[T]      // its array otherwise; made when first needed
	usage  usage              // what decides the depth

	_ proc.Pad // other processors write to the shelf

	shelf shelf[T]
	// Under the shelf's lock, and meaningful while the gate is closed.
	closedAt  proc.Mark     // taken just after the gate stopped being open
	closedFor time.Duration // the least time that it will have been closed at the next tick of the clock

	_ proc.Pad
}

type longArray[T any] struct {
	items [maxDepth]Item[T]
	_     proc.Pad // the next one in the heap is another processor's
}

// A shard's counts are one word, so that a Get or Put has one number to store, and so that
// Stats reads a shard's hits and objects as of one moment. From the lowest bit up, it
// holds the number of objects, a flag and the hits. Emptying the stack moves the hits
// to a count of full width.
const (
	// onePlace flags a stack of depth 1, the usual kind. The fast paths address its
	// place directly, so that the CPU need not wait for the count.
	onePlace = 1 << 7
	oneHit   = 1 << 8
)

// isOpen reports whether the shard's pinned processor may use the private stack,
// through the methods below.
func (s *shard[T]) isOpen() bool { return s.gate.Load() == open }

func (s *shard[T]) existsAndIsOpen() bool { return s != nil && s.isOpen() }

// hasOnePlaceWith reports whether the stack has one place, and so many objects.
//
//go:norace
func (s *shard[T]) hasOnePlaceWith(objects uint8) bool { return uint8(s.counts.n) == onePlace+objects }

// popOnly takes the object from a stack of one place, and counts a hit.
//
//go:norace
func (s *shard[T]) popOnly() T {
	s.counts.add(oneHit - 1)
	x := s.short[0].Value
	s.short[0] = Item[T]{}
	return x
}

// pushOnly fills a stack of one place.
//
//go:norace
func (s *shard[T]) pushOnly(x T) {
	s.counts.add(1)
	s.short[0].Value = x
}

// canPop reports whether the stack has several places, and an object. The
// comparison is written so that it also serves as pop's bounds check.
//
//go:norace
func (s *shard[T]) canPop() bool { return uint(uint8(s.counts.n))-1 < uint(len(s.stack)) }

// pop takes the top object, and counts a hit.
//
//go:norace
func (s *shard[T]) pop() T {
	top := &s.stack[uint(uint8(s.counts.n))-1]
	s.counts.add(oneHit - 1)
	x := top.Value
	*top = Item[T]{}
	return x
}

// canPush reports whether the stack has several places, and room.
//
//go:norace
func (s *shard[T]) canPush() bool { return uint(uint8(s.counts.n)) < uint(len(s.stack)) }

// push stores an object.
//
//go:norace
func (s *shard[T]) push(x T) {
	top := &s.stack[uint(uint8(s.counts.n))]
	s.counts.add(1)
	top.Value = x
}

// count returns the number of objects on the stack.
//
//go:norace
func (s *shard[T]) count() int { return int(s.counts.n % onePlace) }

// popMany fills as much of dst as it can, and returns how much.
//
//go:norace
func (s *shard[T]) popMany(dst []Item[T]) int {
	have := s.count()
	n := min(have, len(dst))
	move(dst[:n], s.stack[have-n:have])
	s.counts.add(n * (oneHit - 1))
	return n
}

// pushMany stores as much of src as fits, and returns the rest.
//
//go:norace
func (s *shard[T]) pushMany(src []Item[T]) []Item[T] {
	room := s.stack[s.count():]
	n := min(len(room), len(src))
	move(room[:n], src[:n])
	s.counts.add(n)
	return src[n:]
}
