package pool

import (
	"context"
	"slices"
)

// create makes an object in a place that the caller has taken, and counts the
// given number of Gets for it. The object is lent and in no list. Unless it
// succeeds, create frees the place.
func (b *Bounded[T]) create(ctx context.Context, gets uint64) (*object[T], error) {
	made := false
	defer func() {
		if !made {
			b.freePlace(0)
		}
	}()
	value, err := b.cfg.New(ctx)
	if err != nil {
		return nil, err
	}
	made = true
	o := &object[T]{pool: b, value: value}

	b.mu.Lock()
	closed := b.closed.Load()
	b.counts.Created++
	if !closed {
		b.counts.Gets += gets
	}
	b.mu.Unlock()
	if closed {
		b.destroy(o)
		return nil, ErrClosed
	}
	return o, nil
}

// reset reports whether the caller's object may become idle, and destroys it if not.
func (b *Bounded[T]) reset(o *object[T]) (keep bool) {
	defer func() {
		if !keep {
			b.destroy(o)
		}
	}()
	if b.cfg.Reset != nil {
		value, ok := b.cfg.Reset(o.value)
		if !ok { // value may be a zero T, and Destroy needs the object
			return false
		}
		o.value = value
	}
	return !b.closed.Load()
}

// destroy disposes of the caller's object, and frees its place.
func (b *Bounded[T]) destroy(o *object[T]) {
	defer b.freePlace(1)
	if o.list != nil {
		o.list.remove(o)
	}
	var zero T
	value := o.value
	o.value = zero // an ended Lease may still point to o
	if b.cfg.Destroy != nil {
		b.cfg.Destroy(value)
	}
}

// destroyAll reaches every object even if Destroy panics or ends the goroutine.
func (b *Bounded[T]) destroyAll(objects []*object[T]) {
	for _, o := range objects {
		defer b.destroy(o)
	}
}

func (b *Bounded[T]) freePlace(destroyed uint64) {
	b.mu.Lock()
	b.places--
	b.counts.Destroyed += destroyed
	b.serve()
	b.unlock()
}

// nowIdle follows whatever has made an object idle.
func (b *Bounded[T]) nowIdle() {
	if b.cfg.IdleTimeout > 0 {
		b.schedule.Wake()
	}
	if !b.queueing.Load() {
		return
	}
	b.mu.Lock()
	var doomed []*object[T]
	if b.closed.Load() { // since the caller last looked
		doomed = b.idle.drain()
	}
	b.serve()
	b.unlock()
	b.destroyAll(doomed)
}

// Close fails every waiting and later Get with [ErrClosed], and destroys the
// idle objects before it returns. The others are destroyed as their leases end.
// It may be called again, and always returns nil.
func (b *Bounded[T]) Close() error {
	b.destroyAll(b.close())
	return nil
}

// close returns the objects to destroy.
func (b *Bounded[T]) close() []*object[T] {
	b.mu.Lock()
	defer b.unlock()
	b.queueing.Store(true) // first, so that whoever has seen closed cannot borrow
	b.closed.Store(true)
	for b.waiters.len > 0 {
		b.waiters.answer(b.waiters.first, grant[T]{err: ErrClosed})
	}
	return b.idle.drain()
}

// Shutdown closes the pool, and waits until every object has been destroyed. If
// ctx ends first, even during a slow Destroy, it returns ctx's error; what is
// left is still destroyed.
func (b *Bounded[T]) Shutdown(ctx context.Context) error {
	if doomed := b.close(); len(doomed) > 0 {
		panicked := make(chan any, 1)
		go func() {
			defer func() { panicked <- recover() }()
			b.destroyAll(doomed)
		}()
		select {
		case r := <-panicked:
			if r != nil {
				panic(r)
			}
		case <-ctx.Done():
		}
	}

	drained := make(chan struct{})
	b.mu.Lock()
	b.drained = append(b.drained, drained)
	b.unlock()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.places == 0 {
		return nil
	}
	b.drained = slices.DeleteFunc(b.drained, func(c chan struct{}) bool { return c == drained })
	return ctx.Err()
}

// boundedAger keeps Age out of Bounded's method set.
type boundedAger[T any] Bounded[T]

// Age destroys what has been idle since the last tick.
func (a *boundedAger[T]) Age() (again bool) {
	b := (*Bounded[T])(a)
	doomed, left := b.idle.expire(b.cfg.KeepIdle)
	for _, o := range doomed {
		// One each: a Destroy that blocks must not hold the others' places.
		go func() {
			defer func() { _ = recover() }()
			b.destroy(o)
		}()
	}
	return left > b.cfg.KeepIdle
}
