package pool_test

import (
	"bytes"
	"context"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedClose(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 4})
	r.prewarm(4)
	a, b := r.get(), r.get()
	for range 2 {
		boundedWantErr(t, r.Close(), nil)
		r.want(0, 2, 0)
	}
	r.use(a, false)
	a.Release()
	r.want(0, 1, 0)
	b.Discard()
	r.want(0, 0, 0)

	_, err := r.Get(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	_, err = r.TryGet(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	_, err = r.GetIdle(t.Context())
	boundedWantErr(t, err, pool.ErrClosed)
	for n := range 2 {
		boundedWantErr(t, r.GetMany(t.Context(), make([]boundedLease, n)), pool.ErrClosed)
	}
	boundedWantErr(t, r.Prewarm(t.Context(), 0), pool.ErrClosed)
}

func TestBoundedCloseDuringNewAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proceed := make(chan error)
		r := boundedStart(t, boundedConfig{Max: 1, New: func(context.Context) (*boundedObject, error) { return nil, <-proceed }})
		making, first, second := r.queue(t.Context()), r.queue(t.Context()), r.queue(context.Background())
		boundedWantErr(t, r.Close(), nil)
		boundedWantErr(t, (<-first).err, pool.ErrClosed)
		boundedWantErr(t, (<-second).err, pool.ErrClosed)
		close(proceed)
		boundedWantErr(t, (<-making).err, pool.ErrClosed)
		if got, want := r.Stats(), (pool.BoundedStats{Max: 1, Created: 1, Destroyed: 1, Waits: 2}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestBoundedShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 2, Destroy: func(*boundedObject) { time.Sleep(time.Minute) }})
		r.prewarm(2)
		l, start := r.get(), time.Now()
		for _, timeout := range []time.Duration{time.Second, time.Hour - time.Second} { // in Destroy; with a lease out
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			boundedWantErr(t, r.Shutdown(ctx), context.DeadlineExceeded)
			cancel()
		}
		r.want(0, 1, 0)

		other := make(chan error)
		go func() { other <- r.Shutdown(t.Context()) }()
		go l.Release()
		boundedWantErr(t, r.Shutdown(t.Context()), nil)
		boundedWantErr(t, <-other, nil)
		if took := time.Since(start); took != time.Hour+time.Minute {
			t.Errorf("took %v", took)
		}
	})
}

func TestBoundedSlowDestroyInShutdownHoldsUpNoOther(t *testing.T) {
	for hanging := range int64(10) {
		synctest.Test(t, func(t *testing.T) {
			proceed := make(chan struct{})
			defer close(proceed)
			r := boundedStart(t, boundedConfig{Max: 10, Destroy: func(o *boundedObject) {
				if o.id == hanging+1 {
					<-proceed
				}
			}})
			r.prewarm(10)
			boundedWantErr(t, r.Shutdown(boundedTimeout(t, time.Second)), context.DeadlineExceeded)
			boundedWant(t, "destroyed", r.destroyed.Load(), 9)
		})
	}
}

func TestBoundedCloseAndClearDestroyOneByOneOnTheCaller(t *testing.T) {
	for _, call := range []func(*boundedRig){func(r *boundedRig) { _ = r.Close() }, (*boundedRig).Clear} {
		synctest.Test(t, func(t *testing.T) {
			r := boundedStart(t, boundedConfig{Max: 3, Destroy: func(*boundedObject) {
				if !bytes.Contains(debug.Stack(), []byte("testing.tRunner")) {
					t.Errorf("Destroy ran on another goroutine:\n%s", debug.Stack())
				}
				time.Sleep(time.Second)
			}})
			r.prewarm(3)
			start := time.Now()
			call(r)
			boundedWant(t, "time taken", time.Since(start), 3*time.Second)
		})
	}
}
