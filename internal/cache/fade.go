package cache

import (
	"weak"

	"github.com/percore/percore/internal/check"
)

// A collection's tick comes at any time in the cycle after it, so an object that
// is used in every cycle can still be idle at two ticks in a row. Victims
// therefore fade: they stay within reach, held weakly, until the collection that
// ends the cycle takes them. Looking at them during its marking spares them, but
// only until the next tick.

// stillFading returns sh's fading objects, or writes them off if they have been
// collected. The caller holds sh's lock and is not pinned.
//
//go:norace
func (k *core[T]) stillFading(sh *shelf[T]) (left *stack[T]) {
	if sh.fadingLen > 0 {
		if left = sh.fading.Value(); left == nil {
			k.endFading(sh, 0)
		}
	}
	return left
}

//go:norace
func (k *core[T]) popFading(sh *shelf[T], dst []Item[T]) (n int) {
	if left := k.stillFading(sh); left != nil {
		n = sh.pop(left, dst)
		sh.fadingLen -= n
	}
	return n
}

// writeOffFaded frees the quota of collected objects, ahead of a late tick.
//
//go:norace
func (k *core[T]) writeOffFaded() {
	for _, s := range *k.shards.Load() {
		s.shelf.Lock()
		k.stillFading(&s.shelf)
		s.shelf.Unlock()
	}
}

// holdFading keeps the fading objects from the collector until the next tick.
// They were let go because enough others were idle, which a Get may change.
//
//go:norace
func (k *core[T]) holdFading() {
	for _, s := range k.lock() {
		s.shelf.held = k.stillFading(&s.shelf)
	}
	k.fading.Store(false)
	k.unlock()
}

// endFading makes up to want held objects victims again, evicts the other
// fading ones, and returns how many it saved.
//
//go:norace
func (k *core[T]) endFading(sh *shelf[T], want int) (saved int) {
	if sh.held != nil && want > 0 {
		dropTags(sh.held.split(want))
		saved = sh.held.count()
		sh.victims.absorb(sh.held)
	} else if check.Enabled {
		dropTags(sh.fading.Value())
	}
	k.writeOff(sh, sh.fadingLen-saved)
	sh.fading, sh.fadingLen, sh.held = weak.Pointer[stack[T]]{}, 0, nil
	return saved
}
