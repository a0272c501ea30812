package pool

import (
	"context"
	"time"

	"github.com/percore/percore/internal/bubble"
	"github.com/percore/percore/internal/proc"
)

// Get lends an idle object, or a new one if fewer than Max are alive. Otherwise
// it waits its turn. It fails with New's error, ctx's error or [ErrClosed].
//
// A Get that waits inside a testing/synctest bubble must be woken from inside it.
func (b *Bounded[T]) Get(ctx context.Context) (Lease[T], error) { return b.get(ctx, waitingGet) }

// TryGet is like Get, but fails with [ErrExhausted] instead of waiting for a
// place. It does wait for New.
func (b *Bounded[T]) TryGet(ctx context.Context) (Lease[T], error) { return b.get(ctx, tryGet) }

// GetIdle is like TryGet, but never calls New: with no idle object it fails
// with [ErrExhausted].
func (b *Bounded[T]) GetIdle(ctx context.Context) (Lease[T], error) { return b.get(ctx, idleGet) }

// GetMany fills all of dst with leases, or fails, zeroes dst and holds nothing.
// It waits in the same queue as Get, and nobody overtakes it; the objects that
// are set aside for it meanwhile count as in use. So callers that hold no other
// lease never deadlock or starve, as they can by calling Get twice.
//
// It fails as Get does, and also if len(dst) is above Max, or comes to be while
// it waits.
func (b *Bounded[T]) GetMany(ctx context.Context, dst []Lease[T]) error {
	clear(dst)
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(dst) == 0 {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.refusal(0) // nil, unless the pool is closed
	}
	r := b.beginRequest(ctx, waitingGet, len(dst))
	defer b.endRequest(r)
	if !b.queueing.Load() {
		if b.claimIdle(r); r.missing() == 0 {
			r.ticket = aheadOfAll
		}
	}
	if err := b.fill(r); err != nil {
		return err
	}
	for i := range dst {
		dst[i] = b.lend(r.takeAny())
	}
	return nil
}

func (b *Bounded[T]) get(ctx context.Context, kind getKind) (Lease[T], error) {
	if err := ctx.Err(); err != nil {
		return Lease[T]{}, err
	}
	if b.queueing.Load() {
		return b.getSlow(ctx, kind, nil)
	}
	id := proc.Pin() // idleLists.home, written out because it is too large to be inlined
	proc.Unpin(id)
	o := b.idle[id&(len(b.idle)-1)].top.Load()
	if o != nil && b.lendAsIs {
		if l, ok := o.claimAndLend(); ok {
			return l, nil
		}
	}
	if o == nil || !o.claim() {
		o = b.idle.claim()
	}
	if o != nil && b.approve(ctx, o) {
		return b.lend(o), nil
	}
	return b.getSlow(ctx, kind, o)
}

// getSlow goes through the queue. If rejected is not nil, it is an object that
// the caller has claimed and found unfit.
func (b *Bounded[T]) getSlow(ctx context.Context, kind getKind, rejected *object[T]) (Lease[T], error) {
	r := b.beginRequest(ctx, kind, 1)
	defer b.endRequest(r)
	if rejected != nil {
		r.ticket = aheadOfAll
		if err := b.reject(r, rejected); err != nil {
			return Lease[T]{}, err
		}
	}
	if err := b.fill(r); err != nil {
		return Lease[T]{}, err
	}
	return b.lend(r.takeAny()), nil
}

func (b *Bounded[T]) beginRequest(ctx context.Context, kind getKind, want int) *request[T] {
	r := b.requests.Get()
	r.ctx, r.done, r.kind, r.want = ctx, ctx.Done(), kind, want
	r.ticket, r.waited, r.rejections, r.replacementsLeft = noTicket, false, 0, want
	return r
}

// endRequest recycles r, after giving back whatever an error or a panic has left it.
func (b *Bounded[T]) endRequest(r *request[T]) {
	if r.holds() > 0 || r.places > 0 || r.rejections > 0 {
		b.abandon(r)
	}
	r.ctx, r.done, r.err, r.panicValue = nil, nil, nil, nil
	b.requests.Put(r)
}

// abandon gives back all that r has in one step, and only then destroys what the
// pool no longer wants, so that a slow Destroy holds up no waiter.
func (b *Bounded[T]) abandon(r *request[T]) {
	b.mu.Lock()
	b.places -= r.places
	r.places = 0
	if r.rejections > b.cfg.MinAlive {
		b.refill.rejectingGets--
	}
	for r.holds() > 0 {
		if o := r.takeAny(); !b.receive(o, unchecked) {
			defer b.disposeInGet(r.done, o, nil) // reaches each, even if Destroy panics
		}
	}
	b.serveAndUnlock()
	b.ager.wake()
}

// claimIdle adds idle objects to r, which is not queued, until it has enough.
func (b *Bounded[T]) claimIdle(r *request[T]) {
	for r.missing() > 0 {
		o := b.idle.claim()
		if o == nil {
			return
		}
		r.hold(o, unchecked)
	}
}

// fill returns nil once r holds all the objects that it wants, fit to be lent.
//
// Each round waits for what r lacks, and then makes one object or checks those that it
// holds. An object that is unfit is destroyed, and the next round replaces it.
//
// All that r owns is recorded in r before any hook runs, so that endRequest can
// give it back. When an object is rejected, r keeps its place and its ticket, and
// so its turn.
func (b *Bounded[T]) fill(r *request[T]) error {
	for {
		if r.missing() > 0 {
			if err := b.await(r); err != nil {
				return err
			}
		}
		var err error
		if r.places > 0 {
			err = b.createFor(r)
		} else if err = b.checkHeld(r); err == nil && r.missing() == 0 {
			o := b.takeOutdated(r)
			if o == nil {
				return nil
			}
			err = b.reject(r, o)
		}
		if err != nil {
			return err
		}
	}
}

// takeOutdated takes away an object that became unfit while a GetMany collected
// the rest, or returns nil. Objects that were made for r and have expired are taken
// at most r.want times. Without that limit, a New that is slower than MaxLifetime
// would keep the GetMany replacing them for ever.
func (b *Bounded[T]) takeOutdated(r *request[T]) *object[T] {
	if r.want == 1 {
		return nil
	}
	for i, o := range r.objects {
		if o.checkState == checked && b.outdated(o) {
			return takeAt(&r.objects, i)
		}
		if o.checkState == fresh && r.replacementsLeft > 0 && b.expired(o) {
			r.replacementsLeft--
			return takeAt(&r.objects, i)
		}
	}
	return nil
}

// await joins the queue, and returns with r's answer: an error, all its objects,
// or places for those that it lacks. An answer that was given before the context
// ended stands.
func (b *Bounded[T]) await(r *request[T]) error {
	start := time.Now()
	b.mu.Lock()
	b.joinAndServe(r)
	if !r.queued {
		b.unlockAndWake()
		return r.outcome()
	}
	r.prepareToSleep(bubble.Inside(start))
	if !r.waited {
		r.waited = true
		b.waits++
	}
	b.unlockAndWake()

	if r.done == nil {
		<-r.wake
	} else {
		select {
		case <-r.wake:
		case <-r.done:
			b.mu.Lock()
			if r.queued {
				b.answer(r, errContextEnded)
			}
			b.serveAndUnlock()
			<-r.wake
		}
	}
	r.wake = nil
	b.waitTime.add(time.Since(start))
	return r.outcome()
}

// outcome turns r's answer into what its caller should see.
func (r *request[T]) outcome() error {
	if r.panicValue != nil {
		panic(r.panicValue)
	}
	if r.err == errContextEnded { //nolint:errorlint // never wrapped, and errors.Is would call methods of New's error
		return r.ctx.Err()
	}
	return r.err
}

// createFor makes an object on the caller's goroutine, in one of r's places.
func (b *Bounded[T]) createFor(r *request[T]) error {
	r.places--
	o, err := b.create(r.ctx, r.generation)
	if err != nil {
		return err
	}
	if r.hold(o, fresh); r.missing() > 0 {
		return r.ctx.Err()
	}
	return nil
}

// checkHeld approves r's unchecked objects, up to the first that it rejects.
func (b *Bounded[T]) checkHeld(r *request[T]) error {
	for i := r.holds() - 1; i >= 0; i-- { // backwards, since takeAt moves the last
		if r.objects[i].checkState != unchecked {
			continue
		}
		if b.cfg.Check != nil && r.contextEnded() {
			return r.ctx.Err() // Check would fail on the ended context, and destroy a good object
		}
		o := takeAt(&r.objects, i) // approve destroys it if Check panics
		if !b.approve(r.ctx, o) {
			return b.reject(r, o)
		}
		r.hold(o, checked)
	}
	return nil
}

// approve reports whether a claimed object may be lent. If Check does not
// return, it destroys the object.
func (b *Bounded[T]) approve(ctx context.Context, o *object[T]) bool {
	if b.cfg.Check == nil {
		return !b.outdated(o)
	}
	now := b.now()
	if o.expired(now) || o.isCondemned() {
		return false
	}
	returned := false
	defer func() {
		if !returned {
			b.destroy(o)
		}
	}()
	// The clock goes back when a pool enters a testing/synctest bubble.
	err := b.cfg.Check(ctx, o.value, max(now-o.idleSince, 0))
	returned = true
	return err == nil && !o.isCondemned()
}

func (b *Bounded[T]) outdated(o *object[T]) bool { return o.isCondemned() || b.expired(o) }

// expired asks the clock, because an object's own timer may be late.
func (b *Bounded[T]) expired(o *object[T]) bool { return o.lifetime > 0 && o.expired(b.now()) }

// reject destroys a claimed object, and keeps its place for r. It returns the
// error of r's context.
func (b *Bounded[T]) reject(r *request[T], o *object[T]) error {
	b.mu.Lock()
	b.retire(o)
	if r.rejections++; r.rejections == b.cfg.MinAlive+1 {
		b.refill.rejectingGets++
	}
	b.serveAndUnlock()
	b.disposeInGet(r.done, o, r)
	return r.ctx.Err()
}

// lend starts a lease on a claimed object.
func (b *Bounded[T]) lend(o *object[T]) Lease[T] {
	l := o.lend()
	if o.leak != nil {
		o.leak.begin(l.number)
	}
	return l
}
