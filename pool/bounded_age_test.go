package pool_test

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedIdleTimeout(t *testing.T) {
	const timeout = time.Minute
	for _, phase := range []time.Duration{0, 1, timeout / 2, timeout - 1} {
		synctest.Test(t, func(t *testing.T) {
			r := boundedStart(t, boundedConfig{Max: 5, KeepIdle: 2, IdleTimeout: timeout})
			r.prewarm(5)
			time.Sleep(phase)
			for _, l := range []boundedLease{r.get(), r.get(), r.get(), r.get(), r.get()} {
				l.Release()
			}
			time.Sleep(timeout - 1)
			synctest.Wait()
			r.want(5, 0, 0)
			time.Sleep(timeout + 1)
			synctest.Wait()
			r.want(2, 0, 0)
			time.Sleep(10 * timeout)
			r.want(2, 0, 0)
		})
	}
}

func TestBoundedSurplusAgesUnderLightUse(t *testing.T) {
	boundedProcs(t, 1) // each processor keeps its own object in use
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 100, IdleTimeout: time.Minute})
		r.prewarm(100)
		held := r.get()
		for range 30 {
			r.get().Release()
			time.Sleep(11 * time.Second)
		}
		r.want(1, 1, 0)
		held.Release()
		if st := r.Stats(); st.Created != 100 || st.Gets != 31 {
			t.Errorf("got %+v", st)
		}
	})
}

func TestBoundedSlowDestroyInAgeingHoldsOnlyItsOwnPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var first atomic.Bool
		proceed := make(chan struct{})
		defer close(proceed)
		r := boundedStart(t, boundedConfig{Max: 3, IdleTimeout: time.Second, Destroy: func(*boundedObject) {
			if !first.Swap(true) {
				<-proceed
			}
		}})
		r.prewarm(3)
		time.Sleep(3 * time.Second)
		r.want(0, 1, 0)
	})
}

func TestBoundedCollectionsEvictNothing(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 3})
	r.prewarm(3)
	for range 5 {
		runtime.GC()
	}
	r.want(3, 0, 0)
}

func TestBoundedDroppedPoolStillAges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		destroyed := make(chan *boundedObject)
		b, err := pool.NewBounded(boundedConfig{
			Max: 1, IdleTimeout: time.Second, New: boundedNew, Destroy: func(o *boundedObject) { destroyed <- o },
		})
		boundedWantErr(t, err, nil)
		boundedWantErr(t, b.Prewarm(t.Context(), 1), nil)
		runtime.GC()
		runtime.GC()
		<-destroyed // or a deadlock
	})
}

func TestBoundedLivesEndSpreadOverTheLastTenth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var lives []time.Duration
		r := boundedStart(t, boundedConfig{
			Max: 200, KeepIdle: 200, MaxLifetime: 100 * time.Second,
			New: boundedSlowNew(time.Minute), // which is no part of a life
			Destroy: func(o *boundedObject) {
				mu.Lock()
				defer mu.Unlock()
				lives = append(lives, time.Since(o.born))
			},
		})
		r.prewarm(200)
		r.wantAfter(100*time.Second, 0, 0, 0) // with no call
		if low, high := slices.Min(lives), slices.Max(lives); low < 90*time.Second || low > 92*time.Second ||
			high < 98*time.Second || high > 100*time.Second {
			t.Errorf("lives ran from %v to %v", low, high)
		}
	})
}

func TestBoundedLifetimeNeverCutsALeaseShort(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 1, MaxLifetime: time.Second, NewTimeout: newTimeout})
		l := r.get()
		waiter := r.queue(t.Context())
		r.wantAfter(time.Hour, 0, 1, 1)
		r.use(l, false)
		l.Release()
		l = r.served(waiter).lease
		boundedWant(t, "the waiter's object", l.Value().id, 2)
		l.Release()
	})
}

// The Get and the object's timer are due together, and either may run first.
func TestBoundedExpiredObjectIsNotLent(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 1, MaxLifetime: 1, NewTimeout: newTimeout})
		for range 100 {
			r.prewarm(1)
			time.Sleep(time.Nanosecond)
			if l, err := get(r, t.Context()); err == nil {
				boundedWant(t, "the object's age", time.Since(l.Value().born), 0)
				l.Release()
			}
			r.wantAfter(1, 0, 0, 0)
		}
	})
}
