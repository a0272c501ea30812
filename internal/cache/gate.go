package cache

import (
	"time"

	"github.com/percore/percore/internal/bubble"
	"github.com/percore/percore/internal/proc"
)

// A shard's gate lets a tick or Clear, on any goroutine, reach a stack that its
// processor uses with no lock. The invariants:
//
//  1. The gate changes only under the shelf's lock, and only in this order:
//
//     unused → open                        the processor, in reopen
//     open → closedByTick                  a tick, in closeGate
//     open, closedByTick → closedByClear   Clear, in closeGate
//     closed → unused                      emptyStack
//
//  2. The processor uses the stack only while pinned, having found the gate open
//     since it pinned. So it can still be inside after the gate has closed, but
//     not once a grace period has followed; see proc.Mark.
//
//  3. Hence the processor itself may call emptyStack at once, and anyone else once
//     closedAt has passed. An object from a Put that was still inside when the gate
//     closed ages or is cleared with the rest.
//
//  4. Unless the gate is unused, a tick is scheduled. So the fast paths need not
//     schedule one.
const (
	unused        = iota // the stack has no places
	open                 // the processor uses it
	closedByTick         // its objects are victims
	closedByClear        // its objects are evicted
)

// pin pins the caller for a slow call, after opening its processor's gate if it
// is time to. It returns the shard if that is open, and the shelf to use first.
//
//go:norace
func (c *Cache[T]) pin(k *core[T]) (id int, private *shard[T], home *shelf[T]) {
	id = proc.Pin()
	s := c.shardOf(id)
	switch {
	case s.existsAndIsOpen():
		return id, s, &s.shelf
	case s == nil:
		if k.baseCalls.Add(1)%warmUp != 0 {
			return id, nil, &k.base
		}
		proc.Unpin(id)
		c.addShard(id)
	case s.gate.Load() == unused && !k.warmedUp(s):
		return id, nil, &s.shelf
	default:
		proc.Unpin(id)
		c.reopen(k, s)
	}
	id = proc.Pin()
	switch s = c.shardOf(id); {
	case s.existsAndIsOpen():
		return id, s, &s.shelf
	case s == nil:
		return id, nil, &k.base
	}
	return id, nil, &s.shelf
}

// warmedUp notes a call that found the stack unused, and reports whether to open it.
// The caller is pinned.
//
//go:norace
func (k *core[T]) warmedUp(s *shard[T]) bool {
	s.usage.credit++
	s.usage.slowCalls++
	return s.usage.slowCalls >= warmUp && k.Quota.reservable() > 0
}

// reopen empties the caller's stack if its gate was closed, and opens the gate
// with one place, if the quota allows.
//
//go:norace
func (c *Cache[T]) reopen(k *core[T], s *shard[T]) {
	// A timer made in a testing/synctest bubble dies with the bubble, and only a slow
	// call replaces it. So in a bubble, a cache that ages by the clock opens no gate.
	mayOpen := k.IdleTimeout == 0 || !bubble.Inside(time.Now())
	s.shelf.Lock()
	id := proc.Pin()
	if c.shardOf(id) == s && !s.isOpen() { // the goroutine may have moved, or another opened the gate
		if s.isClosed() {
			k.emptyStack(s)
		}
		if mayOpen && k.Quota.reserve(1) == 1 {
			s.setDepth(1)
			s.usage.slowCalls = warmUp
			s.gate.Store(open)
		}
	}
	proc.Unpin(id)
	s.shelf.Unlock()
	k.schedule.Wake()
}

func (s *shard[T]) isClosed() bool { return s.gate.Load() >= closedByTick }

// closeGate moves the gate to a closed state, unless it is unused or further
// on. The caller holds the shelf's lock.
//
//go:norace
func (s *shard[T]) closeGate(to uint32) {
	if from := s.gate.Load(); from != unused && from < to {
		s.gate.Store(to)
		if from == open {
			s.closedAt, s.closedFor = proc.Now(), 0
		}
	}
}

// emptyStack shelves or evicts the objects behind a closed gate, which leaves
// the stack unused. The caller holds the shelf's lock. It is pinned to the shard's
// processor, or has seen that closedAt has passed.
//
//go:norace
func (k *core[T]) emptyStack(s *shard[T]) {
	sh, objects, hits := &s.shelf, s.stack[:s.count()], s.counts.n/oneHit
	k.Quota.release(len(s.stack), len(objects))
	if s.gate.Load() == closedByTick {
		sh.markNonEmpty(victimObjects)
		sh.victims.push(objects, &sh.spare)
	} else {
		discard(objects)
		k.countEvicted(sh, len(objects))
	}
	sh.hits += hits
	s.usage.credit += hits
	s.usage.fetched = 0
	s.counts.n, s.stack = 0, s.stack[:0] // Stats, the only other reader, is locked out
	s.gate.Store(unused)
}
