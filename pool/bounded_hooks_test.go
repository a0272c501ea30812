package pool_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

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
