package pool_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedAcrossBubbles(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 1, IdleTimeout: time.Hour})
	for range 3 {
		synctest.Test(t, func(t *testing.T) {
			l := r.get()
			w := r.queue(t.Context())
			l.Release()
			(<-w).lease.Release()
		})
		l := r.get()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for r.Stats().Waiting == 0 && ctx.Err() == nil {
				runtime.Gosched()
			}
			cancel()
		}()
		_, err := r.Get(ctx) // it waits outside any bubble
		l.Release()
		boundedWantErr(t, err, context.Canceled)
	}
}

func TestBoundedCallsFromOutsideLeaveABubblesWaiterAlone(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 1})
	queued, tried := make(chan struct{}), make(chan error)
	go func() {
		<-queued
		r.Stats()
		_, err := r.TryGet(context.Background())
		tried <- err
	}()
	synctest.Test(t, func(t *testing.T) {
		l := r.get()
		w := r.queue(t.Context())
		close(queued)
		err := <-tried
		l.Release()
		(<-w).lease.Release()
		boundedWantErr(t, err, pool.ErrExhausted)
	})
}
