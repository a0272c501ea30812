package cache

import (
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/tick"
)

// visit counts a slow call by the pinned processor, and reports whether the
// shard needs tending.
//
//go:norace
func (s *Shard[T]) visit() bool {
	s.visits++
	switch s.gate.Load() {
	case shut:
		return s.visits%warmUp == 0
	case open:
		return s.depth < maxDepth && s.visits%(4*warmUp) == 0
	}
	return true
}

// tend takes the caller's shard one step on: from closed to shut, from shut to
// open, or to a deeper stack.
//
//go:norace
func (c *Cache[T]) tend(s *Shard[T]) {
	k := c.core.Load()
	// A bubble's timer dies with it, and only the slow path would make another.
	mayOpen := k.IdleTimeout == 0 || !tick.InBubble(time.Now())
	s.shelf.Lock()
	id := proc.Pin()
	if c.home(id) == s { // or else the goroutine has moved
		switch s.gate.Load() {
		case shut:
			if mayOpen && k.Quota.reserve(1) {
				s.visits = warmUp
				s.gate.Store(open)
			}
		case open:
			k.deepen(s, int(c.size.Load()))
		default:
			k.settle(s)
			s.visits = 0
		}
	}
	proc.Unpin(id)
	s.shelf.Unlock()
	k.schedule.Wake()
}

// deepen lets the stack grow with traffic, while the other processors' stacks
// could hold less than half of the objects, or one each. Then however work wanders, it
// creates less than twice what it would with a slot per processor.
//
//go:norace
func (k *core[T]) deepen(s *Shard[T], processors int) {
	most := max(k.mostIdle.Load(), int64(k.count().Idle))
	k.mostIdle.Store(most) // losing to a smaller one only errs low
	depth := uint(min(maxDepth, int64(s.visits/warmUp), max(1, most/int64(2*processors-1))))
	if depth <= s.depth || !k.Quota.reserve(int(depth-s.depth)) {
		return
	}
	if s.stack == nil {
		s.stack = new([maxDepth]Item[T])
	}
	s.depth = depth
}

// closeGate moves the gate to aged or cleared, unless it is shut or further
// on. The caller holds the shelf's lock.
//
//go:norace
func (s *Shard[T]) closeGate(to uint32) {
	if from := s.gate.Load(); from != shut && from < to {
		s.gate.Store(to)
		if from == open {
			s.closedAt = proc.Now()
		}
	}
}

// settle empties the private part of a closed shard. The caller holds the
// shelf's lock, and is either pinned to the shard or past closedAt.
//
//go:norace
func (k *core[T]) settle(s *Shard[T]) {
	var held stack[T]
	if s.len > 0 {
		s.shelf.push(&held, s.stack[:s.len])
	}
	if s.Full() {
		slot := [1]Item[T]{s.slot}
		s.shelf.push(&held, slot[:])
		s.turns.add(-1) // this is no hit, so count its Put elsewhere
		s.pushes.add(1)
	}
	k.Quota.release(1+int(s.depth), held.count())
	s.slot, s.len, s.depth = Item[T]{}, 0, 0

	if s.gate.Load() == aged {
		s.shelf.victims.absorb(&held)
	} else {
		k.evict(&s.shelf, &held)
	}
	s.gate.Store(shut)
}
