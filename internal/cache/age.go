package cache

import (
	"time"
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/proc"
)

// pauseInterval is how long a gate stays closed, waiting for a collection to give
// the grace period, before a tick of the clock stops the world instead. One stop
// serves every gate that was closed before it, in all pools, so ticks stop the
// world at most once in this time.
const pauseInterval = time.Second

// Age is one tick. It moves every idle object one generation on:
//
//	fresh, or behind an open gate → victim → fading → evicted
//
// Ticks of the clock skip fading. Age reports whether anything is left to age.
//
//go:norace
func (k *core[T]) Age() (again bool) {
	// A collection between two calls of NoteCollections is a grace period, and saves
	// stopping the world. The first call here ends a period for the gates that earlier
	// ticks closed. The deferred one begins a period for those that this tick closes.
	if k.IdleTimeout > 0 && len(k.shelves()) > 1 {
		proc.NoteCollections()
		defer proc.NoteCollections()
	}
	shelves := k.lockAll()
	defer k.unlockAll()

	k.reclaimAbandonedStacks(shelves)
	fresh, victims := countShelved(shelves)
	k.endFading(k.KeepIdle - fresh - victims)
	k.retireVictims(shelves, max(k.KeepIdle-fresh, placesOnDeepStacks(shelves)))
	idle := demoteFresh(shelves)
	closed := k.closeGates(shelves)
	k.restartWarmUp()

	return closed || idle > k.KeepIdle || k.fading.Load() != nil
}

// reclaimAbandonedStacks empties the stacks that an earlier tick or a Clear
// closed, and whose processors have not come back.
//
//go:norace
func (k *core[T]) reclaimAbandonedStacks(shelves []*shelf[T]) {
	for _, sh := range shelves[1:] {
		s := sh.shard
		if !s.isClosed() {
			continue
		}
		if s.closedFor >= pauseInterval {
			s.closedAt.Await()
		}
		if s.closedAt.Passed() {
			s.usage.chargeStranded(s.count())
			k.emptyStack(s)
		}
	}
}

//go:norace
func countShelved[T any](shelves []*shelf[T]) (fresh, victims int) {
	for _, sh := range shelves {
		fresh += sh.fresh.count()
		victims += sh.victims.count()
	}
	return fresh, victims
}

// retireVictims leaves at most keep victims on the shelves. The others fade, or
// are evicted if ticks follow the clock.
//
//go:norace
func (k *core[T]) retireVictims(shelves []*shelf[T], keep int) {
	var leaving *stack[T]
	for _, sh := range shelves {
		if surplus := sh.victims.split(keep); leaving == nil {
			leaving = surplus
		} else if surplus != nil {
			leaving.absorb(surplus)
		}
		keep -= sh.victims.count()
	}
	switch {
	case leaving == nil:
	case k.IdleTimeout > 0:
		k.evict(&k.base, leaving)
	default:
		k.fading.Store(&fading[T]{objects: weak.Make(leaving), count: leaving.count()})
	}
}

// demoteFresh makes victims of the fresh objects, and returns the number of victims.
//
//go:norace
func demoteFresh[T any](shelves []*shelf[T]) (victims int) {
	for _, sh := range shelves {
		// An open stack will be emptied onto the shelf, which should not allocate.
		room := 0
		if sh.shard.existsAndIsOpen() {
			room = len(sh.shard.stack)
		}
		sh.trimSpare(room)
		sh.addVictims(&sh.fresh)
		victims += sh.victims.count()
	}
	return victims
}

// closeGates makes victims of the private objects, and reports whether any gate
// is now closed.
//
//go:norace
func (k *core[T]) closeGates(shelves []*shelf[T]) (closed bool) {
	for _, sh := range shelves[1:] {
		s := sh.shard
		if s.closeGate(closedByTick); s.isClosed() {
			s.closedFor += k.IdleTimeout
			closed = true
		}
	}
	return closed
}

// restartWarmUp keeps the calls of a seldom used pool from adding up, over many
// ticks, to the number that earns a shard.
//
//go:norace
func (k *core[T]) restartWarmUp() {
	if k.baseCalls.Load() >= warmUp/2 { // spares most ticks an atomic store
		k.baseCalls.Store(0)
	}
}

// Clear evicts every object. The private ones are out of reach at once, and are
// let go by whoever next empties their stack.
//
//go:norace
func (c *Cache[T]) Clear() {
	k := c.loadCore()
	shelves := k.lockAll()
	defer k.unlockAll()
	k.endFading(0)
	for _, sh := range shelves {
		k.evict(sh, &sh.fresh)
		k.evict(sh, &sh.victims)
	}
	for _, sh := range shelves[1:] {
		sh.shard.closeGate(closedByClear)
	}
	if check.Enabled { // the checked build counts an object as idle until its Tag is dropped
		k.finishClear(shelves)
	}
}

// finishClear empties the stacks that a Clear closed, and stops the world if it
// has to.
//
//go:norace
func (k *core[T]) finishClear(shelves []*shelf[T]) {
	for _, sh := range shelves[1:] {
		if s := sh.shard; s.gate.Load() == closedByClear {
			s.closedAt.Await()
			k.emptyStack(s)
		}
	}
}

// evict drops the objects of s, and counts them on sh, which is locked.
//
//go:norace
func (k *core[T]) evict(sh *shelf[T], s *stack[T]) {
	k.countEvicted(sh, s.count())
	dropTags(s)
	s.reset()
}

//go:norace
func (k *core[T]) countEvicted(sh *shelf[T], n int) {
	sh.evicted += uint64(n)
	k.Quota.refund(n)
}

//go:norace
func dropTags[T any](s *stack[T]) {
	if check.Enabled && s != nil {
		for c := s.top; c != nil; c = c.below {
			discard(c.items)
		}
	}
}
