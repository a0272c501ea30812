package cache

import (
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
)

// Age is one tick: fresh objects become victims, and victims leave. By the clock
// they leave at once; by collections they fade.
//
//go:norace
func (k *core[T]) Age() (again bool) {
	shards := k.lock()
	defer k.unlock()

	fresh, victims := 0, 0
	for _, s := range shards {
		if s.gate.Load() >= aged {
			if k.IdleTimeout > 0 { // there may have been no collection
				s.closedAt.Await()
			}
			if s.closedAt.Passed() {
				k.settle(s)
			}
		}
		fresh += s.shelf.fresh.count()
		victims += s.shelf.victims.count()
	}
	keep := max(k.KeepIdle-fresh, k.cover(shards))
	shortfall := k.KeepIdle - fresh - victims

	idle, fading := 0, false
	for _, s := range shards {
		sh := &s.shelf
		shortfall -= k.endFading(sh, shortfall)
		leaving := sh.victims.split(keep)
		keep -= sh.victims.count()
		switch {
		case leaving == nil:
		case k.IdleTimeout > 0:
			k.evict(sh, leaving)
		default:
			sh.fading, sh.fadingLen, fading = weak.Make(leaving), leaving.count(), true
		}
		sh.victims.absorb(&sh.fresh)
		sh.spare = nil
		s.closeGate(aged)
		idle += sh.victims.count()
		again = again || s.gate.Load() != shut
	}
	k.fading.Store(fading)
	k.mostIdle.Store(int64(idle))
	return again || fading || idle > k.KeepIdle
}

// cover returns the number of victims to keep for work that moves to another
// processor and leaves a stack behind. They were made for that, and would
// otherwise age out and be made again at every move. It is none unless a stack
// is in use, and never more than the objects in use.
//
//go:norace
func (k *core[T]) cover(shards []*Shard[T]) int {
	depth, inUse := 0, max(int(k.mostIdle.Load()), k.count().Idle)
	for _, s := range shards {
		depth = max(depth, int(s.depth))
		inUse -= s.shelf.victims.count() + s.shelf.fadingLen
	}
	others := len(shards) - 2 // not the base, nor the stack's own
	return max(0, min(others*depth, inUse))
}

// Clear evicts every object. The private ones are out of reach at once, and are
// let go by whoever next settles their shard.
//
//go:norace
func (c *Cache[T]) Clear() {
	k := c.loadCore()
	shards := k.lock()
	defer k.unlock()
	for _, s := range shards {
		s.closeGate(cleared)
		k.evict(&s.shelf, &s.shelf.fresh)
		k.evict(&s.shelf, &s.shelf.victims)
		k.endFading(&s.shelf, 0)
		if check.Enabled { // or its objects would still count as idle
			k.settleCleared(s)
		}
	}
	k.mostIdle.Store(0)
}

//go:norace
func (k *core[T]) settleCleared(s *Shard[T]) {
	if s.gate.Load() == cleared {
		s.closedAt.Await()
		k.settle(s)
	}
}

// evict drops one of sh's stacks.
//
//go:norace
func (k *core[T]) evict(sh *shelf[T], s *stack[T]) {
	k.writeOff(sh, s.count())
	dropTags(s)
	s.reset()
}

//go:norace
func (k *core[T]) writeOff(sh *shelf[T], n int) {
	if n > 0 {
		sh.total.add(-n)
		k.evicted.Add(uint64(n))
		k.Quota.refund(n)
	}
}

//go:norace
func dropTags[T any](s *stack[T]) {
	if check.Enabled && s != nil {
		for c := s.top; c != nil; c = c.below {
			for i := range c.items {
				c.items[i].Tag.Drop()
			}
		}
	}
}

// lock stops everything but the use of open private parts, until unlock.
//
//go:norace
func (k *core[T]) lock() []*Shard[T] {
	race.Disable()
	k.mu.Lock()
	shards := *k.shards.Load()
	for _, s := range shards {
		s.shelf.Lock()
	}
	return shards
}

//go:norace
func (k *core[T]) unlock() {
	for _, s := range *k.shards.Load() {
		s.shelf.Unlock()
	}
	k.mu.Unlock()
	race.Enable()
}
