package pool_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

type (
	boundedConfig = pool.BoundedConfig[*boundedObject]
	boundedLease  = pool.Lease[*boundedObject]
)

type boundedObject struct {
	id               int64 // from 1, in the order in which New returned
	born             time.Time
	owned, destroyed atomic.Bool
	uses             int // plain, so that the race detector checks each hand-over
}

// A boundedRig is a pool that fails the test if it passes its cap, destroys an
// object twice or in use, or has not destroyed them all by the end.
type boundedRig struct {
	*pool.Bounded[*boundedObject]
	t                          *testing.T
	places, created, destroyed atomic.Int64
	limit                      atomic.Int64 // the highest Max so far
}

// boundedStart wraps cfg's hooks, which may be nil. The object from New is ignored.
func boundedStart(t *testing.T, cfg boundedConfig) *boundedRig {
	t.Helper()
	r, watched := &boundedRig{t: t}, cfg
	r.limit.Store(int64(cfg.Max))
	watched.New = func(ctx context.Context) (o *boundedObject, err error) {
		if n := r.places.Add(1); n > r.limit.Load() {
			t.Errorf("%d objects alive, with Max %d", n, r.limit.Load())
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
		return &boundedObject{id: r.created.Add(1), born: time.Now()}, nil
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

// hold returns n leases.
func (r *boundedRig) hold(n int) []boundedLease {
	r.t.Helper()
	leases := make([]boundedLease, n)
	for i := range leases {
		leases[i] = r.get()
	}
	return leases
}

func boundedRelease(leases ...boundedLease) {
	for _, l := range leases {
		l.Release()
	}
}

func (r *boundedRig) setMax(n int) {
	r.t.Helper()
	r.limit.Store(max(r.limit.Load(), int64(n)))
	boundedWantErr(r.t, r.SetMax(n), nil)
}

func (r *boundedRig) detach(l boundedLease) *boundedObject {
	r.places.Add(-1)
	return l.Detach()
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
	if err := r.CheckRules(); err != nil {
		r.t.Fatal(err)
	}
	st := r.Stats()
	if st.Idle != idle || st.InUse != inUse || st.Waiting != waiting ||
		int64(st.Created) != r.created.Load() || int64(st.Destroyed) != r.destroyed.Load() {
		r.t.Fatalf("got %+v; want %d idle, %d in use, %d waiting, %d created, %d destroyed",
			st, idle, inUse, waiting, r.created.Load(), r.destroyed.Load())
	}
}

// wantAfter is want in a bubble, once d has passed and all is at rest.
func (r *boundedRig) wantAfter(d time.Duration, idle, inUse, waiting int) {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.want(idle, inUse, waiting)
}

type boundedAnswer struct {
	lease    boundedLease
	leases   []boundedLease // of a GetMany
	err      error
	panicked any
}

// boundedSpawn starts a call in a bubble, and returns once it has blocked or ended.
func boundedSpawn(call func(*boundedAnswer)) <-chan boundedAnswer {
	answer := make(chan boundedAnswer, 1)
	go func() {
		var a boundedAnswer
		defer func() {
			a.panicked = recover()
			answer <- a
		}()
		call(&a)
	}()
	synctest.Wait()
	return answer
}

func (r *boundedRig) queue(ctx context.Context) <-chan boundedAnswer {
	return boundedSpawn(func(a *boundedAnswer) { a.lease, a.err = r.Get(ctx) })
}

func (r *boundedRig) queueMany(ctx context.Context, n int) <-chan boundedAnswer {
	return boundedSpawn(func(a *boundedAnswer) {
		a.leases = make([]boundedLease, n)
		a.err = r.GetMany(ctx, a.leases)
	})
}

// served returns the answer of a call that must have succeeded by now.
func (r *boundedRig) served(call <-chan boundedAnswer) boundedAnswer {
	r.t.Helper()
	synctest.Wait()
	if len(call) == 0 {
		r.t.Fatalf("the call still waits: %+v", r.Stats())
	}
	a := <-call
	if a.err != nil || a.panicked != nil {
		r.t.Fatalf("the call failed: %+v", a)
	}
	return a
}

// A boundedGet is one kind of Get, for a single object.
type boundedGet func(*boundedRig, context.Context) (boundedLease, error)

// boundedForEachGet runs test in a bubble for each kind of Get, with New on the
// caller and in the background.
func boundedForEachGet(t *testing.T, test func(t *testing.T, get boundedGet, newTimeout time.Duration)) {
	for name, get := range map[string]boundedGet{
		"Get": (*boundedRig).Get, "TryGet": (*boundedRig).TryGet, "GetIdle": (*boundedRig).GetIdle,
		"GetMany": func(r *boundedRig, ctx context.Context) (boundedLease, error) {
			var dst [1]boundedLease
			err := r.GetMany(ctx, dst[:])
			return dst[0], err
		},
	} {
		t.Run(name, func(t *testing.T) {
			boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) { test(t, get, newTimeout) })
		})
	}
}

// boundedBothWays runs test in a bubble, with New on the caller and in the background.
func boundedBothWays(t *testing.T, test func(t *testing.T, newTimeout time.Duration)) {
	for _, newTimeout := range []time.Duration{0, time.Hour} {
		t.Run("NewTimeout="+newTimeout.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newTimeout) })
		})
	}
}

// boundedSlowNew returns a New that takes d, unless its context ends.
func boundedSlowNew(d time.Duration) func(context.Context) (*boundedObject, error) {
	return func(ctx context.Context) (*boundedObject, error) {
		select {
		case <-time.After(d):
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func boundedTimeout(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

type boundedNameKey struct{}

// boundedNamed returns a context by which a hook can tell whose call runs it.
func boundedNamed(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, boundedNameKey{}, name)
}

func boundedNameOf(ctx context.Context) string {
	name, _ := ctx.Value(boundedNameKey{}).(string)
	return name
}

var errBoundedHook = errors.New("the hook failed")

func boundedWant[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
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

func boundedNew(context.Context) (*boundedObject, error) { return new(boundedObject), nil }

func boundedIgnoreLeak(time.Duration, string) {}
