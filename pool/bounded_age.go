package pool

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/percore/percore/internal/tick"
)

// An ager ticks a pool every IdleTimeout. Its timer keeps the pool alive, since a
// dropped pool still owes its objects a Destroy. That timer may belong to a
// testing/synctest bubble and cannot be stopped, so Close cuts the ager loose.
// A nil ager does nothing.
type ager[T any] struct {
	schedule tick.Schedule
	pool     atomic.Pointer[Bounded[T]]
}

func newAger[T any](b *Bounded[T]) *ager[T] {
	a := new(ager[T])
	a.pool.Store(b)
	a.schedule.Init(a, b.cfg.IdleTimeout)
	a.schedule.Retain()
	return a
}

// wake makes sure that a tick follows. Call it after anything that may have made an
// object idle, and without Bounded.mu, which Age takes.
func (a *ager[T]) wake() {
	if a != nil {
		a.schedule.Wake()
	}
}

func (a *ager[T]) stop() {
	if a != nil {
		a.pool.Store(nil)
	}
}

// Age destroys what has been idle since the last tick.
func (a *ager[T]) Age() (again bool) {
	b := a.pool.Load()
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock() // no need to serve: a place is freed only when its Destroy returns
	for _, o := range b.objects {
		if s := o.state.Load(); s&idle != 0 {
			b.noteIdle(o, s)
		}
	}
	b.ticks++
	return b.evictAged() || b.sweeping > 0
}

// noteIdle records that o, whose state is s, is idle at the coming tick, unless
// it has been so since an earlier one. Get and Release read no clock for
// IdleTimeout: an object that has the same lease number later was not lent in between.
// The caller holds mu.
func (b *Bounded[T]) noteIdle(o *object[T], s uint64) {
	if o.idleTick == 0 || o.idleLease != s&^flags {
		o.idleLease, o.idleTick = s&^flags, b.ticks+1
	}
}

// evictAged destroys the objects that have stayed idle from one tick to the next,
// as far as KeepIdle and MinAlive allow, and reports whether they would allow more.
// The caller holds mu.
func (b *Bounded[T]) evictAged() (more bool) {
	idleObjects := 0
	for _, o := range b.objects {
		if o.state.Load()&idle != 0 {
			idleObjects++
		}
	}
	allowed := min(idleObjects-b.cfg.KeepIdle, len(b.objects)-b.cfg.MinAlive)
	for i := len(b.objects) - 1; i >= 0 && allowed > 0; i-- { // backwards, since retire moves the last
		o := b.objects[i]
		s := o.idleLease | ended | listed
		if o.idleTick == 0 || o.idleTick >= b.ticks || !o.state.CompareAndSwap(s|idle, s) {
			continue
		}
		allowed--
		b.retire(o)
		go func() { // one each: a Destroy that blocks must not hold the others' places
			defer dropPanic()
			b.dispose(o)
		}()
	}
	return allowed > 0
}

// limitLife sets an alarm that condemns a new object when it expires, and destroys it
// if it is idle then. Otherwise its owner does. The caller holds mu.
func (b *Bounded[T]) limitLife(o *object[T]) {
	o.lifetime = b.cfg.MaxLifetime - rand.N(max(b.cfg.MaxLifetime/10, 1))
	o.expiry = newAlarm(o.lifetime, func() {
		b.mu.Lock()
		claimed := o.condemn()
		b.mu.Unlock()
		if claimed {
			b.destroy(o)
		}
	})
}

// Sweep shows keep each idle object once, and destroys those that it refuses or
// panics on. It is for health checks and keep-alives. Only the object in keep is
// out of the reach of Gets, and one that is lent before its turn is skipped.
//
// Sweep makes no object, and changes neither an object's idle time nor Stats.Gets.
func (b *Bounded[T]) Sweep(keep func(T) bool) {
	if keep == nil {
		panic("percore: Bounded.Sweep of a nil function")
	}
	scratch := b.requests.Get() // for its slice, so that a warm Sweep allocates nothing
	b.mu.Lock()
	for _, o := range b.objects {
		if o.state.Load()&idle != 0 {
			scratch.objects = append(scratch.objects, o)
		}
	}
	b.mu.Unlock()
	for _, o := range scratch.objects {
		b.sweepOne(o, keep)
	}
	clear(scratch.objects)
	scratch.objects = scratch.objects[:0]
	b.requests.Put(scratch)
}

func (b *Bounded[T]) sweepOne(o *object[T], keep func(T) bool) {
	b.mu.Lock()
	if !o.claim() {
		b.mu.Unlock()
		return
	}
	// Ageing cannot see the object while it is in keep. So note it for the next
	// tick, keep the ticks coming, and make up afterwards for any that it missed.
	b.noteIdle(o, o.state.Load())
	b.sweeping++
	ticks := b.ticks
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.sweeping--; b.ticks != ticks {
			b.evictAged()
		}
	}()

	kept := false
	defer func() {
		if kept {
			b.giveBack(o)
		} else {
			b.destroy(o)
		}
	}()
	kept = !b.expired(o) && keep(o.value)
}
