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

	// The private fields. Others may read tally and len(stack), a word each.
	tally counter            // the objects on the stack, plus oneHit for each that a Get took
	stack []Item[T]          // its length is the depth; the objects come first
	first [freeDepth]Item[T] // the stack's array, until it needs a longer one
	usage usage              // what decides the depth

	_ proc.Pad // other processors write to the shelf

	shelf shelf[T]
	// Under the shelf's lock, and meaningful while the gate is closed.
	closedAt  proc.Mark
	closedFor time.Duration // at least this long by the next tick, if ticks follow the clock

	_ proc.Pad
}

// The tally is one word so that a Get or Put has one count to store, and so that
// Stats reads a shard's hits and objects as of one moment. Its low byte is the
// number of objects. Emptying the stack moves the hits to a count of full width.
const oneHit = 1 << 8

// isOpen reports whether the shard's pinned processor may use the private stack,
// through the methods below.
func (s *shard[T]) isOpen() bool { return s.gate.Load() == open }

func (s *shard[T]) existsAndIsOpen() bool { return s != nil && s.isOpen() }

// canPop reports whether the stack holds an object. The comparison is written
// so that it also serves as pop's bounds check.
//
//go:norace
func (s *shard[T]) canPop() bool { return uint(uint8(s.tally.n))-1 < uint(len(s.stack)) }

// pop takes the top object, and counts a hit.
//
//go:norace
func (s *shard[T]) pop() (x T) {
	top := &s.stack[uint(uint8(s.tally.n))-1]
	s.tally.add(oneHit - 1)
	x, top.Value = top.Value, x
	return x
}

// canPush reports whether the stack has room.
//
//go:norace
func (s *shard[T]) canPush() bool { return uint(uint8(s.tally.n)) < uint(len(s.stack)) }

// push stores an object.
//
//go:norace
func (s *shard[T]) push(x T) {
	top := &s.stack[uint(uint8(s.tally.n))]
	s.tally.add(1)
	top.Value = x
}

// count returns the number of objects on the stack.
//
//go:norace
func (s *shard[T]) count() int { return int(uint8(s.tally.n)) }

// popMany fills as much of dst as it can, and returns how much.
//
//go:norace
func (s *shard[T]) popMany(dst []Item[T]) int {
	have := s.count()
	n := min(have, len(dst))
	move(dst[:n], s.stack[have-n:have])
	s.tally.add(n * (oneHit - 1))
	return n
}

// pushMany stores as much of src as fits, and returns the rest.
//
//go:norace
func (s *shard[T]) pushMany(src []Item[T]) []Item[T] {
	room := s.stack[s.count():]
	n := min(len(room), len(src))
	move(room[:n], src[:n])
	s.tally.add(n)
	return src[n:]
}
