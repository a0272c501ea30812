package pool_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func boundedRefuse(context.Context, *boundedObject, time.Duration) error { return errBoundedHook }

func TestBoundedCheckRunsInEveryGetWithTheIdleTime(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		var calls []string
		r := boundedStart(t, boundedConfig{
			Max: 1, NewTimeout: newTimeout, New: boundedSlowNew(time.Minute),
			Check: func(ctx context.Context, _ *boundedObject, idle time.Duration) error {
				calls = append(calls, fmt.Sprint(boundedNameOf(ctx), " ", idle))
				return nil
			},
		})
		r.get().Discard() // it was just made
		r.prewarm(1)
		for i, name := range []string{"a", "b"} {
			time.Sleep(time.Duration(i+1) * time.Second)
			l, err := get(r, boundedNamed(t.Context(), name))
			boundedWantErr(t, err, nil)
			time.Sleep(time.Hour)
			l.Release()
		}
		l := r.get()
		waiter := r.queue(boundedNamed(t.Context(), "waiter"))
		time.Sleep(time.Hour)
		l.Release()
		r.served(waiter).lease.Release()
		boundedWant(t, "Checks", fmt.Sprintf("%q", calls), `["a 1s" "b 2s" " 0s" "waiter 0s"]`)
	})
}

func TestBoundedGetGoesOnAfterAFailedCheck(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		checks := 0
		r := boundedStart(t, boundedConfig{Max: 4, NewTimeout: newTimeout, Check: func(context.Context, *boundedObject, time.Duration) error {
			if checks++; checks < 4 {
				return errBoundedHook
			}
			return nil
		}})
		r.prewarm(4)
		l, err := get(r, t.Context())
		boundedWantErr(t, err, nil)
		boundedWant(t, "Stats", r.Stats(), pool.BoundedStats{Max: 4, InUse: 1, Gets: 1, Created: 4, Destroyed: 3})
		r.use(l, false)
		l.Release()
	})
}

func TestBoundedFailedCheckKeepsItsTurn(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{
			Max: 1, NewTimeout: newTimeout, Check: boundedRefuse, New: boundedSlowNew(time.Second),
			Destroy: func(*boundedObject) { time.Sleep(time.Second) },
		})
		r.prewarm(1)
		// The first found its object with nobody waiting; the others get theirs in the queue.
		for i, w := range []<-chan boundedAnswer{r.queue(t.Context()), r.queue(t.Context()), r.queue(t.Context())} {
			r.wantAfter(2*time.Second, 0, 1, 2-i)
			r.served(w).lease.Release()
		}
	})
}

func TestBoundedFailedCheckStopsWithItsContext(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout, Check: func(ctx context.Context, _ *boundedObject, _ time.Duration) error {
			<-ctx.Done()
			return errBoundedHook
		}})
		r.prewarm(3)
		_, err := get(r, boundedTimeout(t, time.Second))
		boundedWantErr(t, err, context.DeadlineExceeded)
		r.wantAfter(0, 2, 0, 0)
		boundedWant(t, "Gets", r.Stats().Gets, 0)
	})
}

func TestBoundedSlowDestroyDoesNotMakeAGetLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{
			Max: 2, NewTimeout: time.Hour, Check: boundedRefuse, Destroy: func(*boundedObject) { time.Sleep(time.Minute) },
		})
		r.prewarm(1)
		r.abandon("after Check")
		r.wantAfter(time.Minute, 0, 0, 0)

		held := r.get()
		many := r.queueMany(boundedTimeout(t, time.Second), 2)
		r.Clear() // so it cannot give back the object that was set aside
		time.Sleep(time.Second)
		synctest.Wait()
		boundedWant(t, "answers", len(many), 1)
		held.Release()
	})
}

func TestBoundedDestroysPanicReachesTheGetWithNewTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: time.Hour, Check: boundedRefuse, Destroy: func(*boundedObject) { panic("hook") }})
		r.prewarm(1)
		boundedWant(t, "the panic", (<-r.queue(t.Context())).panicked, "hook")
	})
}

func TestBoundedMinAliveDoesNotFeedAGetForEver(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		var checks atomic.Int64
		r := boundedStart(t, boundedConfig{Max: 8, MinAlive: 3, NewTimeout: newTimeout, Check: func(context.Context, *boundedObject, time.Duration) error {
			time.Sleep(time.Second)
			checks.Add(1)
			return errBoundedHook
		}})
		synctest.Wait()
		l, _ := get(r, boundedTimeout(t, time.Hour))
		if checks.Load() > 7 {
			t.Errorf("%d Checks", checks.Load())
		}
		l.Release()
		r.wantAfter(0, 3, 0, 0)
	})
}

func TestBoundedGetIdleNeverCallsNew(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 4, NewTimeout: newTimeout, Check: boundedRefuse})
		for _, idle := range []int{0, 2} {
			r.prewarm(idle)
			_, err := r.GetIdle(t.Context())
			boundedWantErr(t, err, pool.ErrExhausted)
			r.wantAfter(0, 0, 0, 0)
			boundedWant(t, "created", r.created.Load(), int64(idle))
		}
	})
}
