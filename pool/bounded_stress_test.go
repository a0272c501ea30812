package pool_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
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

// Every operation at once, with slow hooks. The rig watches the cap and the owners.
func TestStressBoundedCapAndCounts(t *testing.T) {
	errNew := errors.New("New failed")
	for _, procs := range []int{1, 2, 16} {
		for _, hooks := range []bool{false, true} {
			t.Run(fmt.Sprintf("procs=%d,hooks=%v", procs, hooks), func(t *testing.T) {
				boundedProcs(t, procs)
				cfg := boundedConfig{Max: 4, New: func(context.Context) (*boundedObject, error) {
					if runtime.Gosched(); rand.N(4) == 0 {
						return nil, errNew
					}
					return nil, nil
				}}
				if hooks {
					cfg.KeepIdle, cfg.IdleTimeout = 1, 20*time.Microsecond
					cfg.Reset = func(o *boundedObject) (*boundedObject, bool) { o.uses++; return o, rand.N(16) > 0 }
					cfg.Destroy = func(*boundedObject) { runtime.Gosched() }
				}
				r := boundedStart(t, cfg)
				var gets atomic.Uint64
				for _, goroutines := range []int{64, 3} { // saturated, and with room
					var wg sync.WaitGroup
					for g := range goroutines {
						wg.Go(func() { gets.Add(boundedChurn(r, uint64(g), 30_000/goroutines, errNew)) })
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

// boundedChurn makes random calls, and returns the number of leases that it got.
func boundedChurn(r *boundedRig, seed uint64, calls int, errNew error) (gets uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	var last pool.BoundedStats
	var stale boundedLease
	for range calls {
		var l boundedLease
		var err, allowed error
		switch random.IntN(10) {
		case 0:
			st := r.Stats()
			if st.Gets < last.Gets || st.Created < last.Created || st.Destroyed < last.Destroyed || st.Waits < last.Waits ||
				st.WaitTime < last.WaitTime || st.Idle < 0 || st.InUse < 0 || st.Idle+st.InUse > st.Max {
				r.t.Errorf("Stats went from %+v to %+v", last, st)
			}
			last = st
			continue
		case 1:
			err = r.Prewarm(context.Background(), 3)
		case 2:
			allowed = pool.ErrExhausted
			l, err = r.TryGet(context.Background())
		case 3:
			allowed = context.DeadlineExceeded
			ctx, cancel := context.WithTimeout(context.Background(), time.Duration(random.IntN(50_000)))
			l, err = r.Get(ctx)
			cancel()
		default:
			l, err = r.Get(context.Background())
		}
		if !errors.Is(err, allowed) && !errors.Is(err, errNew) && err != nil {
			r.t.Error(err)
		}
		if l == (boundedLease{}) {
			continue
		}
		gets++
		stale.Release()
		stale.Discard()
		r.use(l, random.IntN(4) == 0)
		if stale = l; random.IntN(16) == 0 {
			l.Discard()
		}
		l.Release()
	}
	return gets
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
			r := boundedStart(t, boundedConfig{Max: 1})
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
			boundedTogether(calls...)
			if closing {
				r.want(0, 0, 0)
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
