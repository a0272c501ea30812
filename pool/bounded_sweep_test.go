package pool_test

import (
	"context"
	"slices"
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
