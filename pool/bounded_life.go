package pool

import (
	"context"
	"fmt"
	"slices"
)

// An object leaves the pool in two steps. Under mu it is retired: the pool
// forgets it, but its place stays taken. With no lock held it is disposed of:
// Destroy runs, and then the place is freed.

// retire takes a claimed object out of the pool. The caller holds mu.
func (b *Bounded[T]) retire(o *object[T]) {
	b.objects[len(b.objects)-1].index = o.index
	takeAt(&b.objects, o.index)
	b.counts.Gets += o.state.Load() / oneLease
	b.destroying++
	o.leaveList()
	o.expiry.stop()
	o.leak.stop()
}

// takeValue empties a retired object, to which an ended Lease may still point.
func (o *object[T]) takeValue() (value T) {
	value, o.value = o.value, value
	return value
}

// dispose destroys a retired object, and frees its place.
func (b *Bounded[T]) dispose(o *object[T]) {
	defer b.releasePlace(nil)
	b.callDestroy(o)
}

// disposeInGet destroys a retired object, and gives its place to heir or, if that
// is nil, frees it. With NewTimeout a Get must return when its context ends, so this
// waits only until done is closed. A Destroy that returns later frees the place.
func (b *Bounded[T]) disposeInGet(done <-chan struct{}, o *object[T], heir *request[T]) {
	if b.cfg.NewTimeout == 0 || b.cfg.Destroy == nil || done == nil {
		defer b.releasePlace(heir)
		b.callDestroy(o)
		return
	}
	// With no buffer, both sides agree on whether the Get was still there.
	panicked := make(chan any)
	go func() {
		defer func() {
			select {
			case panicked <- recover():
			case <-done:
				b.releasePlace(nil)
			}
		}()
		b.callDestroy(o)
	}()
	select {
	case value := <-panicked:
		if b.releasePlace(heir); value != nil {
			panic(value)
		}
	case <-done:
	}
}

func (b *Bounded[T]) callDestroy(o *object[T]) {
	if value := o.takeValue(); b.cfg.Destroy != nil {
		b.cfg.Destroy(value)
	}
}

// releasePlace counts a destroyed object, and gives its place to heir or, if that is
// nil, frees it.
func (b *Bounded[T]) releasePlace(heir *request[T]) {
	b.mu.Lock()
	b.destroying--
	b.counts.Destroyed++
	if heir != nil {
		heir.places++
	} else {
		b.places--
	}
	b.serveAndUnlock()
}

// disposeAll reaches every object even if Destroy panics or ends the goroutine.
func (b *Bounded[T]) disposeAll(retired []*object[T]) {
	for _, o := range retired {
		defer b.dispose(o)
	}
}

// giveBack returns a claimed object to the pool, or destroys it if the pool no
// longer wants it.
func (b *Bounded[T]) giveBack(o *object[T]) {
	if !b.takeBack(o) {
		b.dispose(o)
	}
}

// destroy retires and disposes of a claimed object.
func (b *Bounded[T]) destroy(o *object[T]) {
	b.mu.Lock()
	b.retire(o)
	b.serveAndUnlock()
	b.dispose(o)
}

// detach frees the place of a claimed object, and returns its value.
func (b *Bounded[T]) detach(o *object[T]) T {
	b.mu.Lock()
	b.retire(o)
	b.destroying--
	b.places--
	b.counts.Detached++
	b.serveAndUnlock()
	return o.takeValue()
}

// reset readies an object whose lease has just ended for idleness. If Reset
// does not agree, it destroys the object and reports false.
func (b *Bounded[T]) reset(o *object[T]) (keep bool) {
	if b.cfg.Reset != nil {
		defer func() {
			if !keep {
				b.destroy(o)
			}
		}()
		value, ok := b.cfg.Reset(o.value)
		if !ok { // value may be a zero T, and Destroy needs the object
			return false
		}
		o.value = value
	}
	if b.cfg.Check != nil {
		o.idleSince = b.now()
	}
	return true
}

// SetMax changes Max. A higher one serves waiters at once. A lower one destroys
// the surplus: idle objects before SetMax returns, and others as they come back.
// It refuses an n below 1, KeepIdle or MinAlive.
func (b *Bounded[T]) SetMax(n int) error {
	if err := b.cfg.validateMax(n); err != nil {
		return fmt.Errorf("percore: SetMax(%d): %w", n, err)
	}
	b.mu.Lock()
	b.max = n
	b.dismissRefused()
	if b.overMax() {
		b.queueing.Store(true) // before the search for idle objects
	}
	b.shedSurplusAndUnlock()
	return nil
}

// Clear replaces the pool's objects, as after a failover or a change of
// password: no Get that starts afterwards lends an object whose New began
// before. It destroys the idle ones, one by one, before it returns, and the
// others as they come back.
func (b *Bounded[T]) Clear() {
	b.mu.Lock()
	retired := b.condemnAll()
	b.serveAndUnlock()
	b.disposeAll(retired)
}

// condemnAll condemns every object, also those that New is still making, and
// retires and returns the idle ones. The caller holds mu.
func (b *Bounded[T]) condemnAll() (retired []*object[T]) {
	b.generation++
	b.background.unassigned = 0
	for _, o := range b.objects {
		if o.condemn() {
			retired = append(retired, o)
		}
	}
	for _, o := range retired {
		b.retire(o)
	}
	return retired
}

// Close fails every waiting and later Get with [ErrClosed], ends the context of
// each New in the background, and destroys the idle objects, one by one, before
// it returns. The others are destroyed as their leases end. It may be called
// again, and always returns nil.
func (b *Bounded[T]) Close() error {
	b.disposeAll(b.close())
	return nil
}

// close returns the objects to dispose of.
func (b *Bounded[T]) close() (retired []*object[T]) {
	b.mu.Lock()
	b.queueing.Store(true) // first, so that a Get that finds no idle object learns why
	b.closed = true
	for r := b.queue.first; r != nil; r = r.next {
		for r.holds() > 0 { // or the GetMany would have to destroy these before it could fail
			o := b.queue.takeFrom(r)
			b.retire(o)
			retired = append(retired, o)
		}
	}
	b.dismissRefused()
	retired = append(retired, b.condemnAll()...)
	b.refill.stopPausing()
	b.ager.stop()
	b.serveAndUnlock()
	if b.background.cancel != nil {
		b.background.cancel()
	}
	return retired
}

// Shutdown closes the pool, and waits until every New has returned and every
// object has been destroyed. It destroys the idle ones side by side, so that a
// slow Destroy holds up no other. If ctx ends first, it returns ctx's error; what
// is left is still destroyed.
func (b *Bounded[T]) Shutdown(ctx context.Context) error {
	b.disposeSideBySide(ctx, b.close())

	drained := make(chan struct{})
	b.mu.Lock()
	b.drained = append(b.drained, drained)
	b.serveAndUnlock()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	empty := b.places == 0
	b.drained = slices.DeleteFunc(b.drained, func(c chan struct{}) bool { return c == drained })
	b.mu.Unlock()
	if empty {
		return nil
	}
	return ctx.Err()
}

// disposeSideBySide waits for the objects' goroutines, or for ctx to end, and
// then repeats the first panic that it has heard of.
func (b *Bounded[T]) disposeSideBySide(ctx context.Context, retired []*object[T]) {
	panics := make(chan any, len(retired))
	for _, o := range retired {
		go func() {
			defer func() { panics <- recover() }()
			b.dispose(o)
		}()
	}
	var first any
	for left := len(retired); left > 0; left-- {
		select {
		case value := <-panics:
			if first == nil {
				first = value
			}
		case <-ctx.Done():
			left = 0
		}
	}
	if first != nil {
		panic(first)
	}
}
