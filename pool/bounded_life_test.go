package pool_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedClose(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 4})
	r.prewarm(4)
	a, b := r.get(), r.get()
	for range 2 {
		boundedWantErr(t, r.Close(), nil)
		r.want(0, 2, 0)
	}
	r.use(a, false)
	a.Release()
	r.want(0, 1, 0)
	b.Discard()
	r.want(0, 0, 0)

	_, err := r.Get(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	_, err = r.TryGet(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	boundedWantErr(t, r.Prewarm(t.Context(), 0), pool.ErrClosed)
}

func TestBoundedCloseDuringNewAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proceed := make(chan error)
		r := boundedStart(t, boundedConfig{Max: 1, New: func(context.Context) (*boundedObject, error) { return nil, <-proceed }})
		making, first, second := r.queue(t.Context()), r.queue(t.Context()), r.queue(context.Background())
		boundedWantErr(t, r.Close(), nil)
		boundedWantErr(t, (<-first).err, pool.ErrClosed)
		boundedWantErr(t, (<-second).err, pool.ErrClosed)
		close(proceed)
		boundedWantErr(t, (<-making).err, pool.ErrClosed)
		if got, want := r.Stats(), (pool.BoundedStats{Max: 1, Created: 1, Destroyed: 1, Waits: 2}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestBoundedShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 2, Destroy: func(*boundedObject) { time.Sleep(time.Minute) }})
		r.prewarm(2)
		l, start := r.get(), time.Now()
		for _, timeout := range []time.Duration{time.Second, time.Hour - time.Second} { // in Destroy; with a lease out
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			boundedWantErr(t, r.Shutdown(ctx), context.DeadlineExceeded)
			cancel()
		}
		r.want(0, 1, 0)

		other := make(chan error)
		go func() { other <- r.Shutdown(t.Context()) }()
		go l.Release()
		boundedWantErr(t, r.Shutdown(t.Context()), nil)
		boundedWantErr(t, <-other, nil)
		if took := time.Since(start); took != time.Hour+time.Minute {
			t.Errorf("took %v", took)
		}
	})
}

func TestBoundedPlaceIsHeldUntilDestroyReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1, Destroy: func(*boundedObject) { time.Sleep(time.Second) }})
		go r.get().Discard()
		synctest.Wait()
		w := r.queue(t.Context())
		r.want(0, 1, 1)
		(<-w).lease.Release()
	})
}

func TestBoundedHooksThatDoNotReturn(t *testing.T) {
	for name, exit := range map[string]struct {
		call  func()
		panic any
	}{"panic": {func() { panic("hook") }, "hook"}, "Goexit": {runtime.Goexit, nil}} {
		inNew := boundedConfig{New: func(context.Context) (*boundedObject, error) { exit.call(); return nil, nil }}
		inReset := boundedConfig{Reset: func(*boundedObject) (*boundedObject, bool) { exit.call(); return nil, true }}
		inDestroy := boundedConfig{Destroy: func(*boundedObject) { exit.call() }}
		for site, c := range map[string]struct {
			cfg  boundedConfig
			call func(*boundedRig)
		}{
			"New in Get":          {inNew, func(r *boundedRig) { r.get() }},
			"New in Prewarm":      {inNew, func(r *boundedRig) { r.prewarm(1) }},
			"Reset":               {inReset, func(r *boundedRig) { r.get().Release() }},
			"Destroy in Discard":  {inDestroy, func(r *boundedRig) { r.get().Discard() }},
			"Destroy in Release":  {inDestroy, func(r *boundedRig) { l := r.get(); _ = r.Close(); l.Release() }},
			"Destroy in Close":    {inDestroy, func(r *boundedRig) { r.prewarm(3); _ = r.Close() }},
			"Destroy in Shutdown": {inDestroy, func(r *boundedRig) { r.prewarm(3); _ = r.Shutdown(context.Background()) }},
		} {
			t.Run(name+"/"+site, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c.cfg.Max = 3
					r := boundedStart(t, c.cfg)
					if got := boundedExit(func() { c.call(r) }); got != exit.panic {
						t.Errorf("the caller recovered %v", got)
					}
					r.want(0, 0, 0) // and the rig's Shutdown finds every place free
				})
			})
		}
		t.Run(name+"/Destroy in ageing", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				inDestroy.Max, inDestroy.IdleTimeout = 3, time.Second
				r := boundedStart(t, inDestroy)
				for range 2 {
					r.prewarm(3)
					time.Sleep(3 * time.Second)
					r.want(0, 0, 0)
				}
			})
		})
	}
}

func TestBoundedHooksCallBackIn(t *testing.T) {
	for name, call := range map[string]func(*boundedRig){
		"Stats":   func(r *boundedRig) { r.Stats() },
		"Get":     func(r *boundedRig) { l, _ := r.Get(context.Background()); l.Release() },
		"Prewarm": func(r *boundedRig) { _ = r.Prewarm(context.Background(), 2) },
		"Close":   func(r *boundedRig) { _ = r.Close() },
	} {
		for _, hook := range []string{"New", "Reset", "Destroy"} {
			t.Run(name+" in "+hook, func(t *testing.T) {
				var r *boundedRig
				var called atomic.Bool
				in := func(running string) {
					if running == hook && !called.Swap(true) {
						call(r)
					}
				}
				r = boundedStart(t, boundedConfig{
					Max:     2,
					New:     func(context.Context) (*boundedObject, error) { in("New"); return nil, nil },
					Reset:   func(o *boundedObject) (*boundedObject, bool) { in("Reset"); return o, true },
					Destroy: func(*boundedObject) { in("Destroy") },
				})
				l, _ := r.Get(t.Context())
				l.Release()
				l, _ = r.Get(t.Context())
				l.Discard()
				if !called.Load() {
					t.Error("the hook never ran")
				}
				r.want(int(r.places.Load()), 0, 0)
			})
		}
	}
}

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
