package pool_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestBoundedPrewarm(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 4})
	l := r.get()
	defer l.Release()
	for _, c := range []struct{ n, idle int }{{-1, 0}, {1, 0}, {3, 2}, {2, 2}, {math.MaxInt, 3}} {
		r.prewarm(c.n)
		r.want(c.idle, 1, 0)
	}
	if st := r.Stats(); st.Gets != 1 {
		t.Errorf("Prewarm counted as a Get: %+v", st)
	}
}

func TestBoundedPrewarmReturnsItsContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := boundedStart(t, boundedConfig{Max: 1, New: func(context.Context) (*boundedObject, error) {
		cancel()
		return nil, errors.New("interrupted")
	}})
	boundedWantErr(t, r.Prewarm(ctx, 1), context.Canceled)
}

func TestBoundedPrewarmEndsThoughAgeingKeepsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 10, IdleTimeout: time.Second, New: func(context.Context) (*boundedObject, error) {
			time.Sleep(time.Second)
			return nil, nil
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		boundedWantErr(t, r.Prewarm(ctx, 10), nil)
	})
}

func TestBoundedPrewarmServesAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1, New: func(context.Context) (*boundedObject, error) {
			time.Sleep(time.Second)
			return nil, nil
		}})
		go r.prewarm(1)
		synctest.Wait()
		(<-r.queue(t.Context())).lease.Release()
		r.want(1, 0, 0)
	})
}
