package pool_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

// A boundedDialer is a New whose calls last until the test ends them.
type boundedDialer struct {
	t       *testing.T
	mu      sync.Mutex
	running []boundedDial // oldest first
}

type boundedDial struct {
	ctx context.Context
	end chan func() error
}

func (d *boundedDialer) dial(ctx context.Context) (*boundedObject, error) {
	end := make(chan func() error)
	d.mu.Lock()
	d.running = append(d.running, boundedDial{ctx, end})
	d.mu.Unlock()
	select {
	case result := <-end:
		return nil, result()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// want checks whose contexts the running calls have.
func (d *boundedDialer) want(names string) {
	d.t.Helper()
	synctest.Wait()
	var got []string
	for _, call := range d.running {
		got = append(got, boundedNameOf(call.ctx))
	}
	boundedWant(d.t, "running calls of New", strings.Join(got, " "), names)
}

// end ends the oldest call that has the named context.
func (d *boundedDialer) end(name string, result func() error) {
	d.t.Helper()
	synctest.Wait()
	for i, call := range d.running {
		if boundedNameOf(call.ctx) == name {
			d.running = append(d.running[:i], d.running[i+1:]...)
			call.end <- result
			synctest.Wait()
			return
		}
	}
	d.t.Fatalf("no New runs for %q", name)
}

func (d *boundedDialer) succeed(name string) { d.end(name, func() error { return nil }) }
func (d *boundedDialer) fail(name string)    { d.end(name, func() error { return errBoundedHook }) }

// boundedDialing runs test in a bubble, on a pool with NewTimeout.
func boundedDialing(t *testing.T, limit int, test func(*testing.T, *boundedRig, *boundedDialer)) {
	synctest.Test(t, func(t *testing.T) {
		d := &boundedDialer{t: t}
		test(t, boundedStart(t, boundedConfig{Max: limit, New: d.dial, NewTimeout: time.Hour}), d)
	})
}

func (r *boundedRig) queueAs(name string) <-chan boundedAnswer {
	return r.queue(boundedNamed(r.t.Context(), name))
}

// abandon makes a Get that gives up after a second.
func (r *boundedRig) abandon(name string) {
	r.t.Helper()
	start := time.Now()
	_, err := r.Get(boundedNamed(boundedTimeout(r.t, time.Second), name))
	boundedWantErr(r.t, err, context.DeadlineExceeded)
	boundedWant(r.t, "time taken", time.Since(start), time.Second)
}

func TestBoundedColdStartWithSlowNew(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		r := boundedStart(t, boundedConfig{Max: 8, NewTimeout: newTimeout, New: boundedSlowNew(150 * time.Millisecond)})
		for range 200 {
			l, _ := r.Get(boundedTimeout(t, 100*time.Millisecond))
			l.Release()
		}
		st := r.Stats()
		got, want := [3]uint64{st.Gets, st.Created, st.NewErrors}, [3]uint64{199, 1, 0}
		if newTimeout == 0 {
			want = [3]uint64{0, 0, 200}
		}
		boundedWant(t, "Gets, Created and NewErrors", got, want)
	})
}

func TestBoundedBackgroundNewsContext(t *testing.T) {
	boundedDialing(t, 1, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		start := time.Now()
		r.abandon("a")
		d.want("a") // the caller's values
		ctx := d.running[0].ctx
		boundedWantErr(t, context.Cause(ctx), nil)
		<-ctx.Done()
		boundedWantErr(t, context.Cause(ctx), context.DeadlineExceeded)
		boundedWant(t, "its length", time.Since(start), time.Hour)

		waiter := r.queueAs("b")
		boundedWantErr(t, r.Close(), nil)
		boundedWantErr(t, d.running[1].ctx.Err(), context.Canceled)
		boundedWantErr(t, (<-waiter).err, pool.ErrClosed)
	})
}

func TestBoundedObjectsGoToTheLongestWaiter(t *testing.T) {
	boundedDialing(t, 5, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		a, b, c := r.queueAs("a"), r.queueAs("b"), r.queueAs("c")
		d.succeed("c")
		r.served(a).lease.Release()
		l := r.served(b).lease
		d.want("a b")
		d.succeed("a")
		boundedRelease(l, r.served(c).lease)
		d.succeed("b")
		r.want(3, 0, 0)
		boundedWant(t, "Gets", r.Stats().Gets, 3)
	})
}

func TestBoundedNewsFailureGoesToItsStarter(t *testing.T) {
	boundedDialing(t, 5, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		a, b, c, e := r.queueAs("a"), r.queueAs("b"), r.queueAs("c"), r.queueAs("e")
		d.fail("b")
		boundedWantErr(t, (<-b).err, errBoundedHook)
		d.end("c", func() error { panic("hook") })
		boundedWant(t, "the panic", (<-c).panicked, "hook")
		d.end("e", func() error { runtime.Goexit(); return nil })
		if err := (<-e).err; err == nil || !strings.Contains(err.Error(), "New") {
			t.Errorf("got error %v after Goexit", err)
		}
		d.succeed("a")
		r.served(a).lease.Release()
		boundedWant(t, "NewErrors", r.Stats().NewErrors, 3)
	})
}

func TestBoundedAbandonedNewsFailureIsOnlyCounted(t *testing.T) {
	for _, failure := range []func() error{func() error { return errBoundedHook }, func() error { panic("hook") }} {
		boundedDialing(t, 5, func(t *testing.T, r *boundedRig, d *boundedDialer) {
			r.abandon("a")
			b := r.queueAs("b")
			d.want("a") // it counts for b
			d.end("a", failure)
			d.want("b")
			d.succeed("b")
			r.served(b).lease.Release()
			boundedWant(t, "NewErrors", r.Stats().NewErrors, 1)
		})
	}
}

func TestBoundedOneNewForEachObjectWaitedFor(t *testing.T) {
	boundedDialing(t, 4, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		r.abandon("a")
		b := r.queueMany(boundedNamed(t.Context(), "b"), 3)
		d.want("a b b")
		c := r.queueAs("c")
		r.queueAs("e")
		r.queueAs("f")
		d.want("a b b c")
		d.fail("c")
		boundedWantErr(t, (<-c).err, errBoundedHook)
		d.want("a b b e") // the longest waiter without one
		d.fail("a")
		d.want("b b e b")
		d.fail("b") // its other two now count for e and f
		boundedWantErr(t, (<-b).err, errBoundedHook)
		d.want("b e b")
	})
}

func TestBoundedTryGetWaitsForItsOwnNew(t *testing.T) {
	boundedDialing(t, 1, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		try := func() <-chan boundedAnswer {
			return boundedSpawn(func(a *boundedAnswer) { a.lease, a.err = r.TryGet(t.Context()) })
		}
		first := try()
		boundedWantErr(t, (<-try()).err, pool.ErrExhausted)
		d.fail("")
		boundedWantErr(t, (<-first).err, errBoundedHook)
		second := try()
		d.succeed("")
		r.served(second).lease.Release()
	})
}

func TestBoundedTryGetNeverWaitsForARelease(t *testing.T) {
	boundedDialing(t, 2, func(t *testing.T, r *boundedRig, d *boundedDialer) {
		r.abandon("a")
		try := boundedSpawn(func(a *boundedAnswer) { a.lease, a.err = r.TryGet(t.Context()) })
		r.setMax(1)
		r.Clear() // spoils the New that it counted on, and no place is free
		boundedWantErr(t, (<-try).err, pool.ErrExhausted)
		d.succeed("a")
		r.want(0, 0, 0)
	})
}

func TestBoundedShutdownWaitsForEveryNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 3, MinAlive: 2, NewTimeout: time.Hour, New: func(context.Context) (*boundedObject, error) {
			time.Sleep(time.Minute) // deaf to its context
			return nil, nil
		}})
		start := time.Now()
		r.queueMany(t.Context(), 3)
		boundedWantErr(t, r.Shutdown(t.Context()), nil)
		boundedWant(t, "time taken", time.Since(start), time.Minute)
		boundedWant(t, "destroyed", r.destroyed.Load(), 3)
	})
}

func TestBoundedPrewarmStaysOnItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := boundedStart(t, boundedConfig{Max: 2, NewTimeout: time.Second, New: boundedSlowNew(time.Minute)})
		r.prewarm(1) // NewTimeout does not limit it
		boundedWantErr(t, r.Prewarm(boundedTimeout(t, 2*time.Second), 2), context.DeadlineExceeded)
		boundedWant(t, "Creating", r.Stats().Creating, 0)
	})
}

func TestBoundedStatsShowAnOutage(t *testing.T) {
	boundedBothWays(t, func(t *testing.T, newTimeout time.Duration) {
		d := &boundedDialer{t: t}
		r := boundedStart(t, boundedConfig{Max: 4, NewTimeout: newTimeout, New: d.dial})
		for range 99 {
			r.queue(t.Context())
		}
		boundedWant(t, "Creating", r.Stats().Creating, 4)
		for range 98 {
			d.fail("")
		}
		d.end("", func() error { panic("hook") })
		boundedSpawn(func(a *boundedAnswer) { a.err = r.Prewarm(t.Context(), 1) })
		boundedWant(t, "Creating", r.Stats().Creating, 1)
		d.fail("")
		st := r.Stats()
		boundedWant(t, "Stats", st, pool.BoundedStats{Max: 4, NewErrors: 100, Waits: st.Waits})
	})
}
