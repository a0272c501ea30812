package pool_test

import (
	"context"
	"testing"
	"time"
)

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
