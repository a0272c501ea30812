package cache

import (
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
)

// Age is one tick: fresh objects become victims, and victims leave.
//
// By the clock they leave at once. A collection's tick, though, comes at any
// time in the cycle after it, so an object that is used in every cycle can
// still be idle at two ticks in a row. Victims therefore fade: they stay within
// reach, held weakly, until the collection that ends the cycle takes them.
//
//go:norace
func (k *core[T]) Age() (again bool) {
	shards := k.lock()
	defer k.unlock()

	keep := k.KeepIdle
	for _, s := range shards {
		k.evictFading(&s.shelf)
		if s.gate.Load() >= aged {
			if k.IdleTimeout > 0 { // there may have been no collection
				s.closedAt.Await()
			}
			if s.closedAt.Passed() {
				k.settle(s)
			}
		}
		keep -= s.shelf.fresh.count()
	}

	idle := 0
	for _, s := range shards {
		sh := &s.shelf
		leaving := sh.victims.split(max(keep, 0))
		keep -= sh.victims.count()
		switch {
		case leaving == nil:
		case k.IdleTimeout > 0:
			k.evict(sh, leaving)
		default:
			sh.fading, sh.fadingLen = weak.Make(leaving), leaving.count()
		}
		sh.victims.absorb(&sh.fresh)
		sh.spare = nil
		s.closeGate(aged)
		idle += sh.victims.count()
		again = again || sh.fadingLen > 0 || s.gate.Load() != shut
	}
	return again || idle > k.KeepIdle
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
		k.evictFading(&s.shelf)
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
func (k *core[T]) evictFading(sh *shelf[T]) {
	k.writeOff(sh, sh.fadingLen)
	if check.Enabled {
		dropTags(sh.fading.Value())
	}
	sh.fading, sh.fadingLen = weak.Pointer[stack[T]]{}, 0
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
