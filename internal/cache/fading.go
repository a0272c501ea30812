package cache

import (
	"sync/atomic"
	"weak"

	"github.com/percore/percore/internal/check"
)

// A collection's tick comes at any time in the cycle after it, so an object that
// is used in every cycle can still be idle at two ticks in a row. The second tick
// therefore does not drop it, but lets it fade: it stays within reach, held
// weakly, until the collection that ends the cycle takes it.
//
// Fading objects count as idle, and against the quota, until someone sees that they
// have been collected, or until the next tick. Reading the weak pointer while a
// collection is marking keeps them alive, but that tick still evicts them.
type fading[T any] struct {
	objects   weak.Pointer[stack[T]] // never changed; the stack is under the base's lock
	count     int                    // under the base's lock; known even once they are collected
	keptAlive atomic.Pointer[stack[T]]
}

// keepFadingAlive keeps the fading objects from the collector until the next tick, if
// KeepIdle may need them: they were let go because enough victims were left, and
// the caller, who holds a shelf's lock, is about to take some of those.
//
//go:norace
func (k *core[T]) keepFadingAlive() {
	if f := k.fading.Load(); f != nil && k.KeepIdle > 0 && f.keptAlive.Load() == nil {
		f.keptAlive.Store(f.objects.Value())
	}
}

// takeFading serves dst with fading objects.
//
//go:norace
func (k *core[T]) takeFading(dst []Item[T]) (n int) {
	k.base.Lock()
	if f := k.fading.Load(); f != nil {
		left := f.objects.Value()
		if left != nil {
			n = left.pop(dst, &k.base.spare)
			f.count -= n
			k.base.hits += uint64(n)
			k.Quota.refund(n)
		}
		if n < len(dst) {
			k.endFading(0)
		}
	}
	k.base.Unlock()
	return n
}

// collected reports whether objects were fading, and a collection has taken them.
//
//go:norace
func (f *fading[T]) collected() bool { return f != nil && f.objects.Value() == nil }

// writeOffCollected frees the quota of collected objects ahead of a late tick,
// and reports whether there were any. Only then does it take a lock.
//
//go:norace
func (k *core[T]) writeOffCollected() bool {
	f := k.fading.Load()
	if !f.collected() {
		return false
	}
	k.base.Lock()
	if k.fading.Load() == f {
		k.endFading(0)
	}
	k.base.Unlock()
	return true
}

// endFading makes up to want fading objects victims again, and evicts the others.
// The caller holds the base's lock.
//
//go:norace
func (k *core[T]) endFading(want int) {
	f := k.fading.Load()
	if f == nil {
		return
	}
	if want > 0 || check.Enabled {
		if left := f.objects.Value(); left != nil {
			dropTags(left.split(max(0, want)))
			f.count -= left.count()
			k.base.addVictims(left)
		}
	}
	k.countEvicted(&k.base, f.count)
	k.fading.Store(nil)
}
