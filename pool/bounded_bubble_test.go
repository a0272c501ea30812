package pool_test

import (
	"context"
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
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		_, err := r.Get(ctx)
		cancel()
		l.Release()
		boundedWantErr(t, err, context.DeadlineExceeded)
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
