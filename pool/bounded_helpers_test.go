package pool_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/percore/percore/pool"
)

type (
	boundedConfig = pool.BoundedConfig[*boundedObject]
	boundedLease  = pool.Lease[*boundedObject]
)

type boundedObject struct {
	owned, destroyed atomic.Bool
	uses             int // plain, so that the race detector checks each hand-over
}

// A boundedRig is a pool that fails the test if it passes its cap, destroys an
// object twice or in use, or has not destroyed them all by the end.
type boundedRig struct {
	*pool.Bounded[*boundedObject]
	t                          *testing.T
	places, created, destroyed atomic.Int64
}

// boundedStart wraps cfg's hooks, which may be nil. The object from New is ignored.
func boundedStart(t *testing.T, cfg boundedConfig) *boundedRig {
	t.Helper()
	r, watched := &boundedRig{t: t}, cfg
	watched.New = func(ctx context.Context) (o *boundedObject, err error) {
		if n := r.places.Add(1); n > int64(cfg.Max) {
			t.Errorf("%d objects alive, with Max %d", n, cfg.Max)
		}
		defer func() {
			if o == nil {
				r.places.Add(-1)
			}
		}()
		if cfg.New != nil {
			if _, err := cfg.New(ctx); err != nil {
				return nil, err
			}
		}
		r.created.Add(1)
		return new(boundedObject), nil
	}
	watched.Destroy = func(o *boundedObject) {
		if o.destroyed.Swap(true) || o.owned.Load() {
			t.Error("destroyed an object twice, or in use")
		}
		o.uses++
		defer r.places.Add(-1)
		defer r.destroyed.Add(1)
		if cfg.Destroy != nil {
			cfg.Destroy(o)
		}
	}
	var err error
	if r.Bounded, err = pool.NewBounded(watched); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() { // leases may be out for good
			return
		}
		if err := r.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
		r.want(0, 0, 0)
	})
	return r
}

func (r *boundedRig) get() boundedLease {
	r.t.Helper()
	l, err := r.TryGet(context.Background())
	if err != nil {
		r.t.Fatal(err)
	}
	return l
}

func (r *boundedRig) prewarm(n int) {
	r.t.Helper()
	boundedWantErr(r.t, r.Prewarm(context.Background(), n), nil)
}

// use owns the object for a moment.
func (r *boundedRig) use(l boundedLease, yield bool) {
	o := l.Value()
	if o.owned.Swap(true) || o.destroyed.Load() {
		r.t.Error("lent an object that is in use or destroyed")
	}
	o.uses++
	if yield {
		runtime.Gosched()
	}
	o.owned.Store(false)
}

// want checks Stats at rest, against its arguments and the hooks' own counts.
func (r *boundedRig) want(idle, inUse, waiting int) {
	r.t.Helper()
	st := r.Stats()
	if st.Idle != idle || st.InUse != inUse || st.Waiting != waiting ||
		int64(st.Created) != r.created.Load() || int64(st.Destroyed) != r.destroyed.Load() {
		r.t.Fatalf("got %+v; want %d idle, %d in use, %d waiting, %d created, %d destroyed",
			st, idle, inUse, waiting, r.created.Load(), r.destroyed.Load())
	}
}

type boundedAnswer struct {
	lease boundedLease
	err   error
}

// queue starts a Get in a bubble, and returns once it has blocked.
func (r *boundedRig) queue(ctx context.Context) <-chan boundedAnswer {
	answer := make(chan boundedAnswer, 1)
	go func() {
		l, err := r.Get(ctx)
		answer <- boundedAnswer{l, err}
	}()
	synctest.Wait()
	return answer
}

func boundedWantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

// boundedExit runs f on a goroutine that it may end, and returns its panic.
func boundedExit(f func()) any {
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		f()
	}()
	return <-panicked
}

func boundedProcs(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}
