package cache

import (
	"sync"
	"weak"
)

// A shelf is the part of a shard that any processor may lock and use. Its
// objects are in three generations; see Age.
type shelf[T any] struct {
	sync.Mutex
	fresh, victims stack[T]
	fading         weak.Pointer[stack[T]]
	fadingLen      int       // still known when the collector has taken them
	held           *stack[T] // fading, when KeepIdle may need it

	// total is all three generations. It stands still while objects age, so a
	// look at it without the lock never misses one.
	total      counter
	hits, puts counter
	spare      *chunk[T] // empty chunks
}

// push moves src onto one of the shelf's stacks.
//
//go:norace
func (sh *shelf[T]) push(to *stack[T], src []Item[T]) {
	to.push(src, &sh.spare)
	sh.total.add(len(src))
}

// pop fills as much of dst as it can from one of the shelf's stacks.
//
//go:norace
func (sh *shelf[T]) pop(from *stack[T], dst []Item[T]) int {
	n := from.pop(dst, &sh.spare)
	sh.total.add(-n)
	return n
}

// takeFrom serves dst with fresh objects, and then older ones if old is set. The
// caller is not pinned.
//
//go:norace
func (k *core[T]) takeFrom(sh *shelf[T], dst []Item[T], old bool) int {
	sh.Lock()
	n := sh.pop(&sh.fresh, dst)
	if old {
		n += sh.pop(&sh.victims, dst[n:])
		if n < len(dst) {
			n += k.popFading(sh, dst[n:])
		}
	}
	sh.hits.add(n)
	sh.Unlock()
	return n
}

// takeShelved serves dst from all shelves, starting at home. Fresh objects
// anywhere come before old ones, so that a surplus stays unused and ages out.
//
//go:norace
func (k *core[T]) takeShelved(home *Shard[T], dst []Item[T]) (n int) {
	if k.KeepIdle > 0 && k.fading.Load() {
		k.holdFading()
	}
	k.schedule.Revive()
	shards := *k.shards.Load()
	for i := 0; i < len(shards) && n < len(dst); i++ {
		if sh := &around(shards, home, i).shelf; sh.fresh.len.load() > 0 {
			n += k.takeFrom(sh, dst[n:], false)
		}
	}
	for i := 0; i < len(shards) && n < len(dst); i++ {
		if sh := &around(shards, home, i).shelf; sh.total.load() > 0 {
			n += k.takeFrom(sh, dst[n:], true)
		}
	}
	k.Quota.refund(n)
	return n
}

// shelve moves as much of src to home's shelf as the quota allows, and
// refuses the rest.
//
//go:norace
func (k *core[T]) shelve(home *Shard[T], src []Item[T]) {
	n := k.Quota.charge(len(src))
	if n < len(src) && k.fading.Load() {
		k.writeOffFaded()
		n += k.Quota.charge(len(src) - n)
	}
	if n > 0 {
		sh := &home.shelf
		sh.Lock()
		sh.puts.add(n)
		sh.push(&sh.fresh, src[:n])
		sh.Unlock()
		k.schedule.Wake()
	}
	if n < len(src) {
		k.refused.Add(uint64(len(src) - n))
		for i := n; i < len(src); i++ {
			src[i].Tag.Drop()
			src[i] = Item[T]{}
		}
	}
}
