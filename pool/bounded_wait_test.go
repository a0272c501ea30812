package pool_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func TestBoundedServesWaitersInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1})
		l := r.get()
		ctx, cancel := context.WithCancel(t.Context())
		var staying, leaving []<-chan boundedAnswer
		for i := range 13 { // the first, the last and some between give up
			if i%3 == 0 {
				leaving = append(leaving, r.queue(ctx))
			} else {
				staying = append(staying, r.queue(t.Context()))
			}
		}
		time.Sleep(time.Second)
		cancel()
		for _, w := range leaving {
			boundedWantErr(t, (<-w).err, context.Canceled)
		}
		for i, w := range staying {
			r.want(0, 1, len(staying)-i)
			if i%2 == 0 {
				l.Release()
			} else {
				l.Discard()
			}
			_, err := r.TryGet(t.Context())
			boundedWantErr(t, err, pool.ErrExhausted)
			l = (<-w).lease // a deadlock, if another was served
		}
		l.Release()
		if st := r.Stats(); st.Gets != 9 || st.Waits != 13 || st.WaitTime != 13*time.Second {
			t.Errorf("got %+v", st)
		}
	})
}

func TestBoundedSkipsAWaiterWhoseContextHasEnded(t *testing.T) {
	for _, end := range []func(boundedLease){boundedLease.Release, boundedLease.Discard} {
		synctest.Test(t, func(t *testing.T) {
			r := boundedStart(t, boundedConfig{Max: 1})
			for range 50 {
				l := r.get()
				ctx, cancel := context.WithCancel(t.Context())
				first, second := r.queue(ctx), r.queue(t.Context())
				cancel()
				end(l) // before the first has had time to leave
				a := <-first
				a.lease.Release()
				(<-second).lease.Release()
				boundedWantErr(t, a.err, context.Canceled)
			}
		})
	}
}

func TestBoundedFailedNewPassesItsPlaceOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := make(chan error)
		r := boundedStart(t, boundedConfig{Max: 1, New: func(context.Context) (*boundedObject, error) { return nil, <-result }})
		first, second := r.queue(t.Context()), r.queue(t.Context())
		failure := errors.New("no licence")
		result <- failure
		boundedWantErr(t, (<-first).err, failure)
		result <- nil
		(<-second).lease.Release()
		r.want(1, 0, 0)
	})
}

func TestBoundedWaitTimeDoesNotOverflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 1})
		defer r.get().Release()
		ctx, cancel := context.WithTimeout(t.Context(), 100*365*24*time.Hour)
		defer cancel()
		for _, w := range []<-chan boundedAnswer{r.queue(ctx), r.queue(ctx), r.queue(ctx), r.queue(ctx)} {
			boundedWantErr(t, (<-w).err, context.DeadlineExceeded)
		}
		if got := r.Stats().WaitTime; got != math.MaxInt64 {
			t.Errorf("WaitTime is %v after four centuries", got)
		}
	})
}
