package pool_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type boundedLeak struct {
	held  time.Duration
	stack string
}

func boundedWatchLeaks(t *testing.T, cfg boundedConfig) (*boundedRig, <-chan boundedLeak) {
	leaks := make(chan boundedLeak, 100)
	cfg.LeakTimeout = time.Minute
	cfg.OnLeak = func(held time.Duration, stack string) {
		leaks <- boundedLeak{held, stack}
		panic("which is dropped")
	}
	return boundedStart(t, cfg), leaks
}

type boundedWrapper struct{ lease boundedLease }

func boundedForgetfulCaller(r *boundedRig, get boundedGet) *boundedWrapper {
	l, err := get(r, context.Background())
	boundedWantErr(r.t, err, nil)
	return &boundedWrapper{l}
}

func TestBoundedOnLeakNamesTheGetOnce(t *testing.T) {
	boundedForEachGet(t, func(t *testing.T, get boundedGet, newTimeout time.Duration) {
		r, leaks := boundedWatchLeaks(t, boundedConfig{Max: 1, NewTimeout: newTimeout})
		for _, sinceLastLease := range []time.Duration{0, time.Minute - 1, time.Minute, time.Hour} {
			r.get().Release()
			time.Sleep(sinceLastLease)
			wrapper, start := boundedForgetfulCaller(r, get), time.Now()
			leak := <-leaks
			if took := time.Since(start); leak.held != took || took < time.Minute || took > 2*time.Minute {
				t.Errorf("a lease of %v was reported as one of %v", took, leak.held)
			}
			if !strings.Contains(leak.stack, "boundedForgetfulCaller") || !strings.Contains(leak.stack, "bounded_leak_test.go:") {
				t.Errorf("the stack is\n%s", leak.stack)
			}
			r.wantAfter(time.Hour, 0, 1, 0)
			boundedWant(t, "further reports", len(leaks), 0)
			r.use(wrapper.lease, false)
			wrapper.lease.Release()
		}
	})
}

func TestBoundedOnLeakSparesLeasesThatEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, leaks := boundedWatchLeaks(t, boundedConfig{Max: 1})
		for _, end := range []func(boundedLease){
			boundedLease.Release, boundedLease.Release, boundedLease.Discard, func(l boundedLease) { r.detach(l) },
		} {
			l := r.get()
			time.Sleep(time.Minute - 1)
			end(l)
		}
		r.wantAfter(time.Hour, 0, 0, 0)
		boundedWant(t, "reports", len(leaks), 0)
	})
}

func TestBoundedLeaseIsTimedFromTheEndOfTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, leaks := boundedWatchLeaks(t, boundedConfig{Max: 2})
		r.prewarm(2)
		held := r.get()
		many := r.queueMany(t.Context(), 2)
		r.wantAfter(time.Hour, 0, 2, 1)
		boundedWant(t, "reports", len(leaks), 1) // none for what is set aside
		held.Release()
		leases := r.served(many).leases
		boundedWantErr(t, r.Close(), nil) // a Shutdown that hangs is when they matter most
		r.wantAfter(time.Minute-1, 0, 2, 0)
		boundedWant(t, "reports", len(leaks), 1)
		r.wantAfter(1, 0, 2, 0)
		boundedWant(t, "reports", len(leaks), 3)
		boundedRelease(leases...)
	})
}
