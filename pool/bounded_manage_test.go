package pool_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedSweepShowsEachIdleObjectOnce(t *testing.T) {
	for _, idle := range []int{0, 2, 100} {
		r := boundedStart(t, boundedConfig{Max: 200})
		defer r.get().Release()
		r.prewarm(idle + 1)
		var shown []int64
		r.Sweep(func(o *boundedObject) bool {
			shown = append(shown, o.id)
			return o.id%2 == 0
		})
		boundedWant(t, "calls of keep", len(shown), idle)
		slices.Sort(shown)
		boundedWant(t, "objects shown", len(slices.Compact(shown)), idle)
		boundedWant(t, "Stats", r.Stats(), pool.BoundedStats{
			Max: 200, Idle: idle / 2, InUse: 1, Gets: 1, Created: uint64(idle + 1), Destroyed: uint64(idle / 2),
		})
	}
}

func TestBoundedSweepHoldsOnlyTheObjectInKeep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 3})
		r.prewarm(3)
		var others []boundedLease
		var waiter <-chan boundedAnswer
		r.Sweep(func(*boundedObject) bool { // a second call would find the pool exhausted
			others, waiter = r.hold(2), r.queue(t.Context())
			r.want(0, 3, 1)
			return true
		})
		boundedRelease(append(others, r.served(waiter).lease)...)
	})
}

func TestBoundedSweepLeavesIdleAgesAlone(t *testing.T) {
	for _, inKeep := range []time.Duration{0, 7 * time.Second} { // with the second, every tick finds it in keep
		synctest.Test(t, func(t *testing.T) {
			var idleTime time.Duration
			r := boundedStart(t, boundedConfig{Max: 1, IdleTimeout: time.Minute, Check: func(_ context.Context, _ *boundedObject, idle time.Duration) error {
				idleTime = idle
				return nil
			}})
			sweep := func(times int) {
				for range times {
					r.Sweep(func(*boundedObject) bool { time.Sleep(inKeep); return true })
					time.Sleep(7*time.Second - inKeep)
				}
			}
			r.prewarm(1)
			sweep(8)
			r.get().Release()
			boundedWant(t, "the idle time", idleTime, 56*time.Second)
			sweep(8)
			r.wantAfter(0, 1, 0, 0)
			sweep(10)
			r.wantAfter(0, 0, 0, 0)
		})
	}
}

func TestBoundedSweepsPanicCostsOneObject(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 3})
	r.prewarm(3)
	boundedWant(t, "the panic", boundedExit(func() { r.Sweep(func(*boundedObject) bool { panic("hook") }) }), "hook")
	r.want(2, 0, 0)
	if boundedExit(func() { r.Sweep(nil) }) == nil {
		t.Error("Sweep accepted nil")
	}
	r.want(2, 0, 0)
}

func TestBoundedClearReachesEveryObject(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 4})
	r.prewarm(4)
	held := r.hold(2)
	r.Sweep(func(*boundedObject) bool {
		r.Clear()
		r.want(0, 3, 0)
		return true
	})
	r.want(0, 2, 0)
	r.use(held[0], false)
	boundedRelease(held...)
	r.want(0, 0, 0)
	r.get().Release()
	r.want(1, 0, 0)
}

func TestBoundedClearSpoilsRunningNews(t *testing.T) {
	for name, start := range map[string]func(*boundedRig){
		"Get":           func(r *boundedRig) { l, _ := r.Get(context.Background()); l.Release() },
		"abandoned Get": func(r *boundedRig) { _, _ = r.Get(boundedTimeout(r.t, 1)) },
		"Prewarm":       func(r *boundedRig) { r.prewarm(1) },
	} {
		t.Run(name, func(t *testing.T) {
			boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
				r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: newTimeout, New: boundedSlowNew(time.Minute)})
				go start(r)
				time.Sleep(time.Second)
				r.Clear()
				cleared := time.Now()
				l := (<-r.queue(t.Context())).lease
				if began := l.Value().born.Add(-time.Minute); began.Before(cleared) {
					t.Errorf("the object's New began %v before Clear", cleared.Sub(began))
				}
				l.Release()
			})
		})
	}
}

func TestBoundedFrequentClearsStarveNobody(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: newTimeout, New: boundedSlowNew(time.Minute)})
		waiter := r.queue(t.Context())
		for range 60 {
			r.Clear()
			time.Sleep(time.Second)
		}
		r.served(waiter).lease.Release()
		r.want(0, 0, 0)
	})
}

func TestBoundedSetMaxRefusals(t *testing.T) {
	for field, c := range map[string]struct {
		cfg boundedConfig
		n   int
	}{
		"Max":      {boundedConfig{Max: 3}, 0},
		"KeepIdle": {boundedConfig{Max: 3, KeepIdle: 2}, 1},
		"MinAlive": {boundedConfig{Max: 3, MinAlive: 2}, 1},
	} {
		r := boundedStart(t, c.cfg)
		if err := r.SetMax(c.n); err == nil || !strings.Contains(err.Error(), "."+field) {
			t.Errorf("below %s: got error %v", field, err)
		}
		boundedWant(t, "Max", r.Stats().Max, 3)
		r.setMax(c.n + 1)
		boundedWant(t, "Max", r.Stats().Max, c.n+1)
	}
}

func TestBoundedHigherMaxServesWaiters(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: newTimeout})
		held := r.get()
		a, b, c := r.queue(t.Context()), r.queue(t.Context()), r.queue(t.Context())
		r.setMax(3)
		r.wantAfter(0, 0, 3, 1)
		boundedRelease(held, r.served(a).lease, r.served(b).lease)
		r.served(c).lease.Release()
	})
}

func TestBoundedLowerMaxDestroysTheSurplus(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 7, NewTimeout: newTimeout})
		r.prewarm(7)
		held := r.hold(4)
		r.setMax(6)
		r.want(2, 4, 0)
		r.setMax(2)
		r.want(0, 4, 0)
		waiter := r.queue(t.Context())
		held[0].Release()
		held[1].Release()
		r.wantAfter(0, 0, 2, 1)
		boundedRelease(held...)
		r.served(waiter).lease.Release()
		r.want(2, 0, 0)
	})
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
