package pool_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

func boundedWantZeroed(t *testing.T, dst []boundedLease) {
	t.Helper()
	if !slices.Equal(dst, make([]boundedLease, len(dst))) {
		t.Fatalf("dst is %v after a failure", dst)
	}
}

func TestBoundedGetManyServesCallersThatNeedTwo(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 4, NewTimeout: newTimeout, New: boundedSlowNew(time.Second)})
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				var two [2]boundedLease
				for range 20 {
					if err := r.GetMany(t.Context(), two[:]); err != nil || two[0].Value() == two[1].Value() {
						t.Errorf("got error %v, or one object twice", err)
					}
					time.Sleep(time.Second)
					boundedRelease(two[:]...)
				}
			})
		}
		wg.Wait()
		r.want(4, 0, 0)
		boundedWant(t, "Gets", r.Stats().Gets, 16*20*2)
	})
}

func TestBoundedNobodyOvertakesGetMany(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout})
		held := r.hold(3)
		before, many, after := r.queue(t.Context()), r.queueMany(t.Context(), 3), r.queue(t.Context())
		held[0].Release()
		r.served(before).lease.Release()
		r.want(0, 3, 2) // what is set aside is in use
		held[1].Discard()
		synctest.Wait()
		for _, get := range []func(context.Context) (boundedLease, error){r.TryGet, r.GetIdle} {
			_, err := get(t.Context())
			boundedWantErr(t, err, pool.ErrExhausted)
		}
		boundedWant(t, "Gets", r.Stats().Gets, 4)
		held[2].Release()
		leases := r.served(many).leases
		r.want(0, 3, 1)
		boundedRelease(leases...)
		r.served(after).lease.Release()
	})
}

func TestBoundedFailedGetManyHoldsNothing(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout, New: func(ctx context.Context) (*boundedObject, error) {
			switch boundedNameOf(ctx) {
			case "error":
				return nil, errBoundedHook
			case "panic":
				panic("hook")
			}
			return nil, nil
		}})
		r.prewarm(2)
		ended := r.get()
		ended.Release()
		dst := []boundedLease{ended, ended, ended}
		boundedWantErr(t, r.GetMany(boundedNamed(t.Context(), "error"), dst), errBoundedHook)
		boundedWantZeroed(t, dst)
		boundedWant(t, "the panic", (<-r.queueMany(boundedNamed(t.Context(), "panic"), 3)).panicked, "hook")
		r.want(2, 0, 0)

		r.prewarm(3)
		held := r.get()
		many, after := r.queueMany(boundedTimeout(t, time.Second), 3), r.queue(t.Context())
		r.wantAfter(time.Second, 1, 2, 0)
		boundedWantErr(t, (<-many).err, context.DeadlineExceeded)
		r.served(after).lease.Release()

		many = r.queueMany(t.Context(), 3)
		boundedWantErr(t, r.Close(), nil)
		a := <-many
		boundedWantErr(t, a.err, pool.ErrClosed)
		boundedWantZeroed(t, a.leases)
		r.want(0, 1, 0)
		held.Release()
		boundedWant(t, "Gets", r.Stats().Gets, 3)
	})
}

func TestBoundedGetManyAboveMax(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout})
		refused := func(a boundedAnswer) {
			t.Helper()
			if a.err == nil || !strings.Contains(a.err.Error(), "Max") {
				t.Fatalf("got error %v", a.err)
			}
			boundedWantZeroed(t, a.leases)
		}
		boundedWantErr(t, r.GetMany(t.Context(), nil), nil)
		refused(<-r.queueMany(t.Context(), 4))
		boundedWant(t, "Stats", r.Stats(), pool.BoundedStats{Max: 3})

		r.prewarm(3)
		held := r.get()
		first, fits, last := r.queueMany(t.Context(), 3), r.queueMany(t.Context(), 2), r.queueMany(t.Context(), 3)
		r.setMax(2)
		refused(<-first)
		refused(<-last)
		held.Release()
		boundedRelease(r.served(fits).leases...)
		r.want(2, 0, 0)
	})
}

func TestBoundedGetManyReplacesWhatExpiredWhileItWaited(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout, MaxLifetime: time.Minute})
		r.prewarm(2)
		held := r.get()
		many := r.queueMany(t.Context(), 3)
		time.Sleep(time.Hour)
		held.Release()
		for _, l := range r.served(many).leases {
			boundedWant(t, "an object's age", time.Since(l.Value().born), 0)
			l.Release()
		}
	})
}

func TestBoundedGetManyEndsThoughNewIsSlowerThanALife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 2, MaxLifetime: time.Second, New: boundedSlowNew(time.Minute)})
		many := r.queueMany(t.Context(), 2)
		time.Sleep(time.Hour)
		boundedRelease(r.served(many).leases...)
	})
}

// The first GetMany is in Check while the second collects. With Max lowered, what
// they hold between them is all there is, and neither has enough.
func TestBoundedGetManysDoNotDeadlockAfterSetMax(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		verdicts := make(chan error, 1)
		r := boundedStart(t, boundedConfig{Max: 3, NewTimeout: newTimeout, Check: func(context.Context, *boundedObject, time.Duration) error {
			return <-verdicts
		}})
		r.prewarm(3)
		first, second := r.queueMany(t.Context(), 2), r.queueMany(t.Context(), 2)
		r.setMax(2)
		verdicts <- errBoundedHook
		close(verdicts)
		boundedRelease(r.served(first).leases...)
		boundedRelease(r.served(second).leases...)
	})
}

func TestBoundedGetIdleLeavesWhatIsSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		verdicts := make(chan error, 1)
		r := boundedStart(t, boundedConfig{Max: 2, Check: func(context.Context, *boundedObject, time.Duration) error { return <-verdicts }})
		r.prewarm(2)
		first := boundedSpawn(func(a *boundedAnswer) { a.lease, a.err = r.GetIdle(t.Context()) })
		many := r.queueMany(t.Context(), 2)
		verdicts <- errBoundedHook
		close(verdicts)
		boundedWantErr(t, (<-first).err, pool.ErrExhausted)
		boundedRelease(r.served(many).leases...)
	})
}

// A slow Destroy holds its own place, and nothing else that the GetMany had.
func TestBoundedFailedGetManyGivesBackBeforeItDestroys(t *testing.T) {
	for _, order := range [][2]int{{0, 1}, {1, 0}} {
		boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
			r := boundedStart(t, boundedConfig{
				Max: 3, NewTimeout: newTimeout, MaxLifetime: time.Hour, Destroy: func(*boundedObject) { time.Sleep(time.Minute) },
			})
			old := r.get()
			time.Sleep(30 * time.Minute)
			held := append(r.hold(1), old, r.get())
			r.queueMany(boundedTimeout(t, 40*time.Minute), 3) // by then the old one has expired
			next := r.queue(t.Context())
			boundedRelease(held[order[0]], held[order[1]])
			time.Sleep(40 * time.Minute)
			boundedRelease(r.served(next).lease, held[2])
		})
	}
}

func TestBoundedSlowDestroyInShutdownHoldsUpNothingSetAside(t *testing.T) {
	for hanging := range int64(3) {
		boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
			proceed := make(chan struct{})
			defer close(proceed)
			r := boundedStart(t, boundedConfig{Max: 4, NewTimeout: newTimeout, Destroy: func(o *boundedObject) {
				if o.id == hanging+1 {
					<-proceed
				}
			}})
			held := r.hold(4)
			defer held[3].Release()
			many := r.queueMany(t.Context(), 4)
			boundedRelease(held[:3]...)
			boundedWantErr(t, r.Shutdown(boundedTimeout(t, time.Second)), context.DeadlineExceeded)
			boundedWant(t, "destroyed", r.destroyed.Load(), 2)
			boundedWant(t, "answers", len(many), 1)
			boundedWantErr(t, (<-many).err, pool.ErrClosed)
		})
	}
}

// Two GetManys find an object each, and a TryGet gets in line before they do. When
// it is dismissed, the first of them can only be served from what the second holds.
func TestBoundedQueueMovesOnAfterADismissedTryGet(t *testing.T) {
	boundedDialing(t, 4, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		var resume [2]func() error
		for i := range resume {
			r.abandon("for a GetMany")
			d.succeed("for a GetMany")
			resume[i] = r.BeginGetMany(t.Context(), 2)
		}
		r.abandon("a")
		try := boundedSpawn(func(a *boundedAnswer) { a.lease, a.err = r.TryGet(t.Context()) }) // counts on a's New
		r.setMax(2)
		first := boundedSpawn(func(a *boundedAnswer) { a.err = resume[0]() })
		second := boundedSpawn(func(a *boundedAnswer) { a.err = resume[1]() })
		d.fail("a")
		boundedWantErr(t, (<-try).err, pool.ErrExhausted)
		r.served(first)
		r.served(second)
	})
}
