package pool_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

// boundedTogether runs the functions at once, and waits for them.
func boundedTogether(fs ...func()) {
	var wg sync.WaitGroup
	for _, i := range rand.Perm(len(fs)) {
		wg.Go(fs[i])
	}
	wg.Wait()
}

// boundedStressSettings returns settings whose hooks are slow, and often fail.
func boundedStressSettings() map[string]boundedConfig {
	failOneIn := func(n int) error {
		if runtime.Gosched(); rand.N(n) == 0 {
			return errBoundedHook
		}
		return nil
	}
	plain := boundedConfig{Max: 4, New: func(context.Context) (*boundedObject, error) { return nil, failOneIn(4) }}
	hooks := plain
	hooks.KeepIdle, hooks.IdleTimeout = 1, 20*time.Microsecond
	hooks.Reset = func(o *boundedObject) (*boundedObject, bool) { o.uses++; return o, rand.N(16) > 0 }
	hooks.Destroy = func(*boundedObject) { runtime.Gosched() }
	checks := hooks
	checks.MinAlive, checks.MaxLifetime = 2, 300*time.Microsecond
	checks.LeakTimeout, checks.OnLeak = 10*time.Microsecond, boundedIgnoreLeak
	checks.Check = func(_ context.Context, o *boundedObject, _ time.Duration) error { o.uses++; return failOneIn(16) }
	background := checks
	background.NewTimeout = time.Hour
	return map[string]boundedConfig{"plain": plain, "hooks": hooks, "checks": checks, "background": background}
}

// Every operation at once. The rig watches the cap and the owners.
func TestStressBoundedCapAndCounts(t *testing.T) {
	for _, procs := range []int{1, 2, 16} {
		for name, cfg := range boundedStressSettings() {
			t.Run(fmt.Sprintf("procs=%d,%s", procs, name), func(t *testing.T) {
				boundedProcs(t, procs)
				r := boundedStart(t, cfg)
				var gets atomic.Uint64
				for _, goroutines := range []int{64, 3} { // saturated, and with room
					var wg sync.WaitGroup
					for g := range goroutines {
						wg.Go(func() { gets.Add(boundedChurn(r, uint64(g), 15_000/goroutines)) })
					}
					wg.Wait()
				}
				if st := r.Stats(); st.Gets != gets.Load() {
					t.Errorf("got %+v after %d leases", st, gets.Load())
				}
			})
		}
	}
}

// boundedChurn makes random calls on a pool whose Max is 4, and returns the
// number of leases that it got.
func boundedChurn(r *boundedRig, seed uint64, calls int) (gets uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	var last pool.BoundedStats
	var stale boundedLease
	for range calls {
		if random.IntN(8) == 0 {
			boundedManage(r, random)
			st := r.Stats()
			if st.Gets < last.Gets || st.Created < last.Created || st.Destroyed < last.Destroyed || st.Waits < last.Waits ||
				st.WaitTime < last.WaitTime || st.NewErrors < last.NewErrors || st.Detached < last.Detached ||
				min(st.Idle, st.InUse, st.Creating) < 0 || st.Idle+st.InUse+st.Creating > 4 {
				r.t.Errorf("Stats went from %+v to %+v", last, st)
			}
			last = st
		}
		for _, l := range boundedBorrow(r, random) {
			gets++
			stale.Release()
			stale.Discard()
			r.use(l, random.IntN(4) == 0)
			switch stale = l; random.IntN(32) {
			case 0:
				l.Discard()
			case 1:
				r.detach(l)
			}
			l.Release()
		}
	}
	return gets
}

// boundedManage makes a random call that lends nothing.
func boundedManage(r *boundedRig, random *rand.Rand) {
	var err error
	switch random.IntN(8) {
	case 0:
		r.Clear()
	case 1:
		err = r.SetMax(2 + random.IntN(3))
	case 2:
		r.Sweep(func(o *boundedObject) bool { o.uses++; return random.IntN(4) > 0 })
	case 3, 4:
		err = r.Prewarm(context.Background(), 3)
	default:
		err = r.CheckRules()
	}
	if err != nil && !errors.Is(err, errBoundedHook) {
		r.t.Error(err)
	}
}

// boundedBorrow makes a random kind of Get, and returns its leases.
func boundedBorrow(r *boundedRig, random *rand.Rand) []boundedLease {
	ctx, leases := context.Background(), make([]boundedLease, 1)
	if random.IntN(8) == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(random.IntN(50_000)))
		defer cancel()
	}
	var err error
	expected := false
	switch random.IntN(10) {
	case 0:
		leases[0], err = r.TryGet(ctx)
		expected = errors.Is(err, pool.ErrExhausted)
	case 1:
		leases[0], err = r.GetIdle(ctx)
		expected = errors.Is(err, pool.ErrExhausted)
	case 2:
		leases = make([]boundedLease, 2+random.IntN(2))
		err = r.GetMany(ctx, leases)
		expected = len(leases) > 2 && strings.Contains(fmt.Sprint(err), "Max")
	default:
		leases[0], err = r.Get(ctx)
	}
	if err == nil {
		return leases
	}
	if !expected && !errors.Is(err, errBoundedHook) && !errors.Is(err, ctx.Err()) {
		r.t.Error(err)
	}
	return nil
}

// There are never more borrowers than objects, so each finds one, wherever it was released.
func TestStressBoundedIdleObjectsAreReachable(t *testing.T) {
	for _, objects := range []int{1, 2, 5} {
		for _, procs := range []int{2, 16} {
			t.Run(fmt.Sprintf("objects=%d,procs=%d", objects, procs), func(t *testing.T) {
				r := boundedStart(t, boundedConfig{Max: objects})
				boundedProcs(t, procs) // more than the pool was made for
				r.prewarm(objects)
				var wg sync.WaitGroup
				for range objects {
					wg.Go(func() {
						for i := range 20_000 {
							get := r.Get
							if i%2 == 0 {
								get = r.TryGet
							}
							l, err := get(context.Background())
							if err != nil {
								t.Error(err)
								return
							}
							if r.use(l, i%64 == 0); i%7 == 0 {
								boundedTogether(l.Release) // perhaps on another processor
							}
							l.Release()
						}
					})
				}
				wg.Wait()
				if st := r.Stats(); st.Waits != 0 || st.Gets != uint64(objects)*20_000 {
					t.Errorf("got %+v", st)
				}
				r.want(objects, 0, 0)
			})
		}
	}
}

// A lost wake-up is a deadlock, which the bubble reports.
func TestStressBoundedCancelReleaseAndCloseMeet(t *testing.T) {
	boundedProcs(t, 4)
	for i := range 4000 {
		synctest.Test(t, func(t *testing.T) {
			r := boundedStart(t, boundedConfig{Max: 1, NewTimeout: time.Duration(i>>3&1) * time.Hour})
			r.prewarm(i & 1)
			l := r.get()
			ctx, cancel := context.WithCancel(t.Context())
			closing := i&2 != 0
			borrow := func(ctx context.Context) func() {
				return func() {
					l, err := r.Get(ctx)
					if err == nil {
						r.use(l, false)
						l.Release()
					} else if !errors.Is(err, ctx.Err()) && (!closing || !errors.Is(err, pool.ErrClosed)) {
						t.Error(err)
					}
				}
			}
			calls := []func(){borrow(ctx), borrow(ctx), borrow(t.Context()), borrow(context.Background()), cancel, l.Release, l.Release}
			if closing {
				calls = append(calls, func() { _ = r.Close() })
			}
			if i&4 != 0 {
				calls = append(calls, l.Discard)
			}
			if i&16 != 0 {
				calls = append(calls, r.Clear, func() { r.Sweep(func(*boundedObject) bool { return true }) })
			}
			boundedTogether(calls...)
			if closing {
				r.wantAfter(0, 0, 0, 0)
			}
		})
	}
}

func TestStressBoundedReleaseAfterCloseDestroysItsOwn(t *testing.T) {
	boundedProcs(t, 4)
	for range 100 {
		r := boundedStart(t, boundedConfig{Max: 64, Destroy: func(*boundedObject) { runtime.Gosched() }})
		var releases []func()
		for range 64 {
			l := r.get()
			o := l.Value()
			releases = append(releases, func() {
				if l.Release(); !o.destroyed.Load() {
					t.Error("Release returned before its object was destroyed")
				}
			})
		}
		boundedWantErr(t, r.Close(), nil)
		boundedTogether(releases...)
	}
}
