package pool_test

import (
	"context"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/percore/percore/pool"
)

func TestBoundedLendsUpToMax(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 2})
	a, b := r.get(), r.get()
	_, err := r.TryGet(t.Context())
	boundedWantErr(t, err, pool.ErrExhausted)

	first := a.Value()
	a.Release()
	r.want(1, 1, 0)
	if a = r.get(); a.Value() != first {
		t.Error("the idle object was not reused")
	}
	a.Discard()
	r.get().Release()
	b.Release()
	if got, want := r.Stats(), (pool.BoundedStats{Max: 2, Idle: 2, Gets: 4, Created: 3, Destroyed: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBoundedEndedContextGetsNothing(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 2})
	r.prewarm(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.Get(ctx)
	boundedWantErr(t, err, context.Canceled)
	_, err = r.TryGet(ctx)
	boundedWantErr(t, err, context.Canceled)
	_, err = r.GetIdle(ctx)
	boundedWantErr(t, err, context.Canceled)
	boundedWantErr(t, r.GetMany(ctx, make([]boundedLease, 1)), context.Canceled)
	boundedWantErr(t, r.Prewarm(ctx, 2), context.Canceled)
	r.want(1, 0, 0)
}

func TestBoundedLeaseEndsOnce(t *testing.T) {
	keep := func(o *boundedObject) (*boundedObject, bool) { return o, true }
	for _, cfg := range []boundedConfig{{Max: 1}, {Max: 1, Reset: keep}} {
		r := boundedStart(t, cfg)
		stale := []boundedLease{{}}
		for i := range 9 { // new objects, and ones lent in place
			l := r.get()
			for _, old := range stale {
				old.Release()
				old.Discard()
				if boundedExit(func() { old.Value() }) == nil {
					t.Fatal("Value of an ended lease did not panic")
				}
			}
			r.want(0, 1, 0)
			r.use(l, false)
			if stale = append(stale, l); i%3 == 2 {
				l.Discard()
				l.Release()
				r.want(0, 0, 0)
			} else {
				l.Release()
				l.Discard()
				r.want(1, 0, 0)
			}
		}
	}
}

func TestBoundedResetResult(t *testing.T) {
	var destroyed []int
	b, err := pool.NewBounded(pool.BoundedConfig[int]{
		Max: 1,
		New: func(context.Context) (int, error) { return 1, nil },
		Reset: func(n int) (int, bool) {
			if n == 3 {
				return 0, false
			}
			return n + 1, true
		},
		Destroy: func(n int) { destroyed = append(destroyed, n) },
	})
	boundedWantErr(t, err, nil)
	for _, want := range []int{1, 2, 3, 1} {
		l, err := b.TryGet(t.Context())
		if err != nil || l.Value() != want {
			t.Fatalf("got error %v, or not object %d", err, want)
		}
		l.Release()
	}
	if len(destroyed) != 1 || destroyed[0] != 3 {
		t.Errorf("destroyed %v, want the refused object", destroyed)
	}
}

func TestBoundedDiscardFromUnderOtherObjects(t *testing.T) {
	boundedProcs(t, 1)
	r := boundedStart(t, boundedConfig{Max: 4})
	r.prewarm(2)
	l := r.get()
	r.prewarm(4)
	object := weak.Make(l.Value())
	l.Discard()
	r.want(3, 0, 0)
	if runtime.GC(); object.Value() != nil {
		t.Error("an ended lease keeps its destroyed object alive")
	}
	runtime.KeepAlive(l)
}

func TestBoundedDetach(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: newTimeout, MaxLifetime: time.Hour})
		l := r.get()
		lent, waiter := l.Value(), r.queue(t.Context())
		boundedWant(t, "the object", r.detach(l), lent)
		next := r.served(waiter).lease
		l.Release()
		l.Discard()
		r.want(0, 1, 0)
		next.Release()
		for _, ended := range []boundedLease{l, next, {}} {
			if boundedExit(func() { ended.Detach() }) == nil {
				t.Error("Detach of an ended lease did not panic")
			}
		}
		boundedWant(t, "Stats", r.Stats(), pool.BoundedStats{Max: 1, Idle: 1, Gets: 2, Created: 2, Detached: 1, Waits: r.Stats().Waits})
		r.wantAfter(time.Hour, 0, 0, 0)
		boundedWant(t, "destroyed", lent.destroyed.Load(), false)
	})
}
