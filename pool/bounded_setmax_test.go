package pool_test

import (
	"strings"
	"testing"
	"time"
)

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
