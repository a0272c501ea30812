package pool_test

import (
	"bytes"
	"context"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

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
	_, err = r.GetIdle(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	for n := range 2 {
		boundedWantErr(t, r.GetMany(t.Context(), make([]boundedLease, n)), pool.ErrClosed)
	}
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
		inCheck := boundedConfig{Check: func(context.Context, *boundedObject, time.Duration) error { exit.call(); return nil }}
		afterCheck := boundedConfig{Destroy: inDestroy.Destroy, Check: boundedRefuse}
		for site, c := range map[string]struct {
			cfg  boundedConfig
			call func(*boundedRig)
		}{
			"New in Get":          {inNew, func(r *boundedRig) { r.get() }},
			"New in Prewarm":      {inNew, func(r *boundedRig) { r.prewarm(1) }},
			"Reset":               {inReset, func(r *boundedRig) { r.get().Release() }},
			"Destroy in Discard":  {inDestroy, func(r *boundedRig) { r.get().Discard() }},
			"Destroy in Release":  {inDestroy, func(r *boundedRig) { l := r.get(); _ = r.Close(); l.Release() }},
			"Check":               {inCheck, func(r *boundedRig) { r.prewarm(1); r.get() }},
			"Check in GetMany":    {inCheck, func(r *boundedRig) { r.prewarm(1); _ = r.GetMany(context.Background(), make([]boundedLease, 1)) }},
			"keep in Sweep":       {boundedConfig{}, func(r *boundedRig) { r.prewarm(1); r.Sweep(func(*boundedObject) bool { exit.call(); return true }) }},
			"Destroy after Check": {afterCheck, func(r *boundedRig) { r.prewarm(1); r.get() }},
			"Destroy in Clear":    {inDestroy, func(r *boundedRig) { r.prewarm(3); r.Clear() }},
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
		"Clear":   func(r *boundedRig) { r.Clear() },
		"SetMax":  func(r *boundedRig) { r.setMax(1) },
		"Sweep":   func(r *boundedRig) { r.Sweep(func(*boundedObject) bool { return false }) },
	} {
		for _, hook := range []string{"New", "Reset", "Check", "Destroy"} {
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
					Check:   func(context.Context, *boundedObject, time.Duration) error { in("Check"); return nil },
					Destroy: func(*boundedObject) { in("Destroy") },
				})
				l, _ := r.Get(t.Context())
				l.Release()
				l, _ = r.Get(t.Context())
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

func TestBoundedSlowDestroyInShutdownHoldsUpNoOther(t *testing.T) {
	for hanging := range int64(10) {
		synctest.Test(t, func(t *testing.T) {
			proceed := make(chan struct{})
			defer close(proceed)
			r := boundedStart(t, boundedConfig{Max: 10, Destroy: func(o *boundedObject) {
				if o.id == hanging+1 {
					<-proceed
				}
			}})
			r.prewarm(10)
			boundedWantErr(t, r.Shutdown(boundedTimeout(t, time.Second)), context.DeadlineExceeded)
			boundedWant(t, "destroyed", r.destroyed.Load(), 9)
		})
	}
}

func TestBoundedCloseAndClearDestroyOneByOneOnTheCaller(t *testing.T) {
	for _, call := range []func(*boundedRig){func(r *boundedRig) { _ = r.Close() }, (*boundedRig).Clear} {
		synctest.Test(t, func(t *testing.T) {
			r := boundedStart(t, boundedConfig{Max: 3, Destroy: func(*boundedObject) {
				if !bytes.Contains(debug.Stack(), []byte("testing.tRunner")) {
					t.Errorf("Destroy ran on another goroutine:\n%s", debug.Stack())
				}
				time.Sleep(time.Second)
			}})
			r.prewarm(3)
			start := time.Now()
			call(r)
			boundedWant(t, "time taken", time.Since(start), 3*time.Second)
		})
	}
}

func TestBoundedClosedPoolIsCollectedBeforeItsTimers(t *testing.T) {
	for name, cfg := range map[string]boundedConfig{
		"IdleTimeout": {IdleTimeout: time.Hour},
		"MaxLifetime": {MaxLifetime: time.Hour},
		"NewTimeout":  {NewTimeout: time.Hour},
		"MinAlive":    {MinAlive: 2},
		"LeakTimeout": {LeakTimeout: time.Hour, OnLeak: boundedIgnoreLeak},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // its clock stands still, so no timer fires
				var held []weak.Pointer[[1 << 10]byte]
				for range 200 {
					captured, cfg := new([1 << 10]byte), cfg
					held = append(held, weak.Make(captured))
					cfg.Max, cfg.New = 2, func(context.Context) (*boundedObject, error) {
						runtime.KeepAlive(captured)
						return new(boundedObject), nil
					}
					b, err := pool.NewBounded(cfg)
					boundedWantErr(t, err, nil)
					l, err := b.Get(t.Context())
					boundedWantErr(t, err, nil)
					l.Release()
					boundedWantErr(t, b.Close(), nil)
				}
				synctest.Wait()
				runtime.GC()
				for _, w := range held {
					if w.Value() != nil {
						t.Fatal("a closed pool keeps its New alive")
					}
				}
			})
		})
	}
}

func TestBoundedPlainPoolHasNoGoroutine(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 2, IdleTimeout: time.Hour, New: func(context.Context) (*boundedObject, error) {
		if !bytes.Contains(debug.Stack(), []byte("testing.tRunner")) {
			t.Error("New ran on another goroutine")
		}
		return nil, nil
	}})
	boundedRelease(r.hold(2)...)
	var stacks bytes.Buffer
	boundedWantErr(t, pprof.Lookup("goroutine").WriteTo(&stacks, 2), nil)
	if regexp.MustCompile(`created by \S+/pool\.`).Match(stacks.Bytes()) {
		t.Errorf("the pool has a goroutine:\n%s", &stacks)
	}
}
