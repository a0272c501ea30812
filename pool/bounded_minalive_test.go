package pool_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedMinAliveIsMadeInTheBackground(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 5, MinAlive: 3, NewTimeout: newTimeout, New: boundedSlowNew(time.Second)})
		boundedWant(t, "Stats", r.Stats(), pool.BoundedStats{Max: 5, Creating: 3})
		r.wantAfter(time.Second, 3, 0, 0)
		leases := r.hold(3) // they are still alive
		r.wantAfter(time.Hour, 0, 3, 0)
		boundedRelease(leases...)
	})
}

func TestBoundedMinAliveIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		lose    func(*boundedRig)
		created int64
	}{
		"Discard": {func(r *boundedRig) { r.get().Discard() }, 3},
		"Detach":  {func(r *boundedRig) { r.detach(r.get()) }, 3},
		"Clear":   {(*boundedRig).Clear, 4},
		"Sweep":   {func(r *boundedRig) { r.Sweep(func(*boundedObject) bool { return false }) }, 4},
		"expiry":  {func(*boundedRig) { time.Sleep(time.Hour) }, 4},
		"ageing":  {func(r *boundedRig) { r.prewarm(5); time.Sleep(10 * time.Minute) }, 5}, // and none was replaced
	} {
		t.Run(name, func(t *testing.T) {
			boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
				r := boundedStart(t, boundedConfig{Max: 5, MinAlive: 2, NewTimeout: newTimeout, IdleTimeout: time.Minute, MaxLifetime: time.Hour})
				synctest.Wait()
				c.lose(r)
				r.wantAfter(0, 2, 0, 0)
				boundedWant(t, "created", r.created.Load(), c.created)
			})
		})
	}
}

func TestBoundedAgeingResumesAboveMinAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 2, MinAlive: 1, IdleTimeout: time.Second, New: boundedSlowNew(time.Minute)})
		r.wantAfter(time.Minute, 1, 0, 0)
		l := r.get()
		second := r.queue(t.Context())
		l.Release()
		r.wantAfter(time.Minute+2*time.Second, 0, 1, 0)
		r.served(second).lease.Release()
	})
}

func TestBoundedMinAliveRetriesWithGrowingPauses(t *testing.T) {
	for _, failure := range []func() error{func() error { return errBoundedHook }, func() error { panic("hook") }} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			var pauses []time.Duration
			start, last := time.Now(), time.Now()
			r := boundedStart(t, boundedConfig{Max: 3, MinAlive: 3, New: func(context.Context) (*boundedObject, error) {
				mu.Lock()
				defer mu.Unlock()
				if time.Since(start) >= time.Minute {
					return nil, nil
				}
				pauses, last = append(pauses, time.Since(last)), time.Now()
				return nil, failure()
			}})
			r.wantAfter(time.Minute+time.Second, 3, 0, 0)
			boundedWant(t, "NewErrors", int(r.Stats().NewErrors), len(pauses))
			retries := pauses[3:]
			for i, pause := range retries[1:] {
				if pause <= retries[i] && pause != time.Second || pause > time.Second {
					t.Fatalf("the pauses were %v", retries)
				}
			}
		})
	}
}

func TestBoundedNewTimeoutLimitsMinAlivesCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1, MinAlive: 1, NewTimeout: time.Second, New: boundedSlowNew(time.Minute)})
		r.wantAfter(time.Second, 0, 0, 0)
		boundedWant(t, "NewErrors", r.Stats().NewErrors, 1)
	})
}

func TestBoundedCloseEndsMinAlivesWork(t *testing.T) {
	for _, during := range []string{"New", "a pause"} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			r := boundedStart(t, boundedConfig{Max: 1, MinAlive: 1, New: func(ctx context.Context) (*boundedObject, error) {
				if calls.Add(1); during == "New" {
					<-ctx.Done()
				}
				return nil, errBoundedHook
			}})
			synctest.Wait()
			boundedWantErr(t, r.Close(), nil)
			r.wantAfter(time.Hour, 0, 0, 0)
			boundedWant(t, "calls", calls.Load(), 1)
			boundedWant(t, "Creating", r.Stats().Creating, 0)
		})
	}
}

func TestBoundedMinAliveRetriesBesideANewThatHangs(t *testing.T) {
	for hanging := range int64(4) { // one of the first two calls, or a retry
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			start := time.Now()
			r := boundedStart(t, boundedConfig{Max: 2, MinAlive: 2, New: func(ctx context.Context) (*boundedObject, error) {
				if calls.Add(1) == hanging+1 {
					<-ctx.Done()
				}
				if time.Since(start) < time.Minute {
					return nil, errBoundedHook
				}
				return nil, ctx.Err()
			}})
			r.wantAfter(time.Minute+time.Second, 1, 0, 0)
		})
	}
}

// A program waits for its first connections this way.
func TestBoundedPrewarmWaitsForMinAlivesObjects(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		for n := 1; n <= 4; n++ {
			r := boundedStart(t, boundedConfig{Max: 4, MinAlive: 2, NewTimeout: newTimeout, New: boundedSlowNew(time.Second)})
			r.prewarm(n)
			if idle := r.Stats().Idle; idle < n {
				t.Errorf("Prewarm of %d left %d", n, idle)
			}
			r.wantAfter(time.Minute, max(n, 2), 0, 0)
		}
	})
}

func TestBoundedPrewarmReportsWhyMinAliveHasNothing(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		cfg := boundedConfig{Max: 2, MinAlive: 2, NewTimeout: newTimeout, New: func(context.Context) (*boundedObject, error) {
			time.Sleep(time.Minute) // deaf to its context
			return nil, errBoundedHook
		}}
		boundedWantErr(t, boundedStart(t, cfg).Prewarm(t.Context(), 1), errBoundedHook)

		r, start := boundedStart(t, cfg), time.Now()
		boundedWantErr(t, r.Prewarm(boundedTimeout(t, time.Second), 1), context.DeadlineExceeded)
		time.AfterFunc(time.Second, func() { _ = r.Close() })
		boundedWantErr(t, r.Prewarm(t.Context(), 1), pool.ErrClosed)
		boundedWant(t, "time taken", time.Since(start), 2*time.Second)
	})
}

func TestBoundedPrewarmEndsThoughMinAlivesObjectsKeepExpiring(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		r := boundedStart(t, boundedConfig{Max: 2, MinAlive: 2, MaxLifetime: time.Second, New: func(ctx context.Context) (*boundedObject, error) {
			return boundedSlowNew(time.Duration(calls.Add(1)) * time.Minute)(ctx) // so no two are alive together
		}})
		boundedWantErr(t, r.Prewarm(boundedTimeout(t, time.Hour), 2), nil)
	})
}
