package cache

import (
	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// These are the slow paths, which serve what a private stack cannot.
//
// A call for a single object that has to lock a shelf also moves a batch between
// that shelf and its stack (withBatch), so that the next calls are fast. It was not pinned
// while it waited for the lock, so it pins again, and looks anew at which stack is its
// own and whether that is open. No gate closes while any shelf is locked, so moving a
// batch cannot undo a tick or a Clear.

// Take fills as much of dst as it can, youngest objects first, and returns how much.
// The caller counts the rest with Miss.
func (c *Cache[T]) Take(dst []Item[T]) int {
	n, _ := c.take(dst)
	return n
}

// TakeOne takes an object, or counts a miss.
//
//go:norace
func (c *Cache[T]) TakeOne() (Item[T], bool) {
	var one [1]Item[T]
	n, home := c.take(one[:])
	if n == 0 {
		race.Disable()
		home.misses.Add(1)
		race.Enable()
	}
	return one[0], n == 1
}

//go:norace
func (c *Cache[T]) take(dst []Item[T]) (n int, home *shelf[T]) {
	race.Disable()
	k := c.core.Load()
	id, s, home := c.pin(k)
	withBatch := false
	if s != nil {
		if s.count() > 0 {
			n = s.popMany(dst)
		}
		if n < len(dst) {
			s.usage.credit += uint64(len(dst) - n)
			s.usage.fetched += uint64(len(dst) - n)
			k.deepen(s, 0)
			withBatch = len(dst) == 1 && len(s.stack) > 1
		}
	}
	proc.Unpin(id)
	if n < len(dst) {
		n += c.takeShared(k, home, dst[n:], withBatch)
	}
	race.Enable()
	arrive(dst[:n])
	return n, home
}

// takeShared serves dst from all shelves, and then from what is fading. Fresh
// objects anywhere come before victims, so that a surplus stays unused and ages out.
//
// It holds one lock at a time. So it can miss an object that a tick or another call
// moves meanwhile, which costs a call of New and nothing else. Each round of the search
// fills dst, clears a shelf's bit or goes on to the next generation.
//
//go:norace
func (c *Cache[T]) takeShared(k *core[T], home *shelf[T], dst []Item[T], withBatch bool) (n int) {
	k.schedule.Revive()
	for _, sh := range [...]*shelf[T]{home, home.supplier.Load()} {
		if sh != nil && sh.fresh.count() > 0 {
			if n += c.takeFresh(k, sh, dst[n:], withBatch); n == len(dst) {
				return n
			}
		}
	}
	for g := freshObjects; g < generations && n < len(dst); {
		switch sh := k.findNonEmpty(g, home); {
		case sh == nil:
			g++
		case g == freshObjects:
			n += c.takeFresh(k, sh, dst[n:], withBatch)
			home.supplier.Store(sh)
		default:
			n += k.takeVictims(sh, dst[n:])
		}
	}
	if n < len(dst) && k.fading.Load() != nil {
		n += k.takeFading(dst[n:])
	}
	return n
}

// takeFresh serves dst with sh's fresh objects. Only those move in batches: victims
// would become young without being used, and the base's objects are for everyone.
//
//go:norace
func (c *Cache[T]) takeFresh(k *core[T], sh *shelf[T], dst []Item[T], withBatch bool) int {
	sh.Lock()
	n := sh.fresh.pop(dst, &sh.spare)
	sh.hits += uint64(n)
	batch := 0
	if n < len(dst) {
		sh.markEmpty(freshObjects)
	} else if withBatch && sh != &k.base && sh.fresh.count() > 0 {
		batch = c.refillStack(sh)
	}
	k.Quota.refund(n + batch)
	sh.Unlock()
	return n
}

// takeVictims serves dst with sh's victims.
//
//go:norace
func (k *core[T]) takeVictims(sh *shelf[T], dst []Item[T]) int {
	sh.Lock()
	k.keepFadingAlive()
	n := sh.victims.pop(dst, &sh.spare)
	sh.hits += uint64(n)
	if n < len(dst) {
		sh.markEmpty(victimObjects)
	}
	k.Quota.refund(n)
	sh.Unlock()
	return n
}

// Give stores as much of src as the quota allows, refuses the rest, and clears src.
//
//go:norace
func (c *Cache[T]) Give(src []Item[T]) {
	depart(src)
	race.Disable()
	k := c.core.Load()
	id, s, home := c.pin(k)
	withBatch := false
	if s != nil {
		if s.count()+len(src) > len(s.stack) {
			k.deepen(s, len(src))
		}
		withBatch = len(src) == 1 && len(s.stack) > 1
		src = s.pushMany(src)
		s.usage.credit += uint64(len(src))
	}
	proc.Unpin(id)
	if len(src) > 0 {
		c.shelve(k, home, src, withBatch)
	}
	race.Enable()
}

// GiveOne is Give for one object.
func (c *Cache[T]) GiveOne(it Item[T]) { c.Give([]Item[T]{it}) }

// Share is GiveOne for an object that must stay within every processor's reach.
//
//go:norace
func (c *Cache[T]) Share(it Item[T]) {
	src := []Item[T]{it}
	depart(src)
	race.Disable()
	k := c.core.Load()
	c.shelve(k, &k.base, src, false)
	race.Enable()
}

// shelve moves as much of src to sh as the quota allows, and refuses the rest.
// A refusal takes no lock and writes only to sh, unless fading objects have been
// collected and are still paid for.
//
//go:norace
func (c *Cache[T]) shelve(k *core[T], sh *shelf[T], src []Item[T], withBatch bool) {
	n := k.Quota.charge(len(src))
	if n < len(src) && k.writeOffCollected() {
		n += k.Quota.charge(len(src) - n)
	}
	if n > 0 {
		sh.Lock()
		if withBatch {
			c.spillStack(k, sh)
		}
		sh.pushFresh(src[:n])
		sh.Unlock()
		k.schedule.Wake()
	}
	if n < len(src) {
		sh.refused.Add(uint64(len(src) - n))
		discard(src[n:])
	}
}

// margin is the part of the stack that a batch leaves full, or free, so that
// traffic which hovers at an edge does not move batches back and forth.
//
//go:norace
func (s *shard[T]) margin() int { return (len(s.stack) + 3) / 4 }

// refillStack moves fresh objects from sh, which is locked, to the caller's
// stack, and returns how many.
//
//go:norace
func (c *Cache[T]) refillStack(sh *shelf[T]) (n int) {
	id := proc.Pin()
	if s := c.shardOf(id); s.existsAndIsOpen() && s.count() == 0 {
		n = sh.fresh.pop(s.stack[:len(s.stack)-s.margin()], &sh.spare)
		s.counts.add(n)
	}
	proc.Unpin(id)
	return n
}

// spillStack moves objects from the caller's stack, if it is full, to sh, which
// is locked.
//
//go:norace
func (c *Cache[T]) spillStack(k *core[T], sh *shelf[T]) {
	id := proc.Pin()
	if s := c.shardOf(id); s.existsAndIsOpen() && s.count() == len(s.stack) {
		n := k.Quota.charge(len(s.stack) - s.margin())
		sh.pushFresh(s.stack[len(s.stack)-n:])
		s.counts.add(-n)
		s.usage.credit += uint64(n)
	}
	proc.Unpin(id)
}
