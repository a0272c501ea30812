package pool_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/pool"
)

func boundedNew(context.Context) (*boundedObject, error) { return new(boundedObject), nil }

func boundedIgnoreLeak(time.Duration, string) {}

func TestBoundedConfigErrorNamesTheField(t *testing.T) {
	for _, c := range []struct {
		field string
		cfg   boundedConfig
	}{
		{"Max", boundedConfig{New: boundedNew}},
		{"Max", boundedConfig{Max: -1, New: boundedNew}},
		{"New", boundedConfig{Max: 1}},
		{"KeepIdle", boundedConfig{Max: 1, New: boundedNew, KeepIdle: -1}},
		{"KeepIdle", boundedConfig{Max: 1, New: boundedNew, KeepIdle: 2}},
		{"IdleTimeout", boundedConfig{Max: 1, New: boundedNew, IdleTimeout: -1}},
		{"NewTimeout", boundedConfig{Max: 1, New: boundedNew, NewTimeout: -1}},
		{"MaxLifetime", boundedConfig{Max: 1, New: boundedNew, MaxLifetime: -1}},
		{"MinAlive", boundedConfig{Max: 1, New: boundedNew, MinAlive: -1}},
		{"MinAlive", boundedConfig{Max: 1, New: boundedNew, MinAlive: 2}},
		{"LeakTimeout", boundedConfig{Max: 1, New: boundedNew, LeakTimeout: -1, OnLeak: boundedIgnoreLeak}},
		{"LeakTimeout", boundedConfig{Max: 1, New: boundedNew, OnLeak: boundedIgnoreLeak}},
		{"OnLeak", boundedConfig{Max: 1, New: boundedNew, LeakTimeout: 1}},
	} {
		if b, err := pool.NewBounded(c.cfg); b != nil || err == nil || !strings.Contains(err.Error(), "."+c.field) {
			t.Errorf("bad %s: got %v, %v", c.field, b, err)
		}
	}
}

func TestBoundedLendsUpToMax(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 2})
	a, b := r.get(), r.get()
	_, err := r.TryGet(t.Context())
	boundedWantErr(t, err, pool.ErrExhausted)

	first := a.Value()
	a.Release()
	r.want(1, 1, 0)
	if a = r.get(); a.Value() != first {
		t.Error("the idle object was not reused")
	}
	a.Discard()
	r.get().Release()
	b.Release()
	if got, want := r.Stats(), (pool.BoundedStats{Max: 2, Idle: 2, Gets: 4, Created: 3, Destroyed: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBoundedEndedContextGetsNothing(t *testing.T) {
	r := boundedStart(t, boundedConfig{Max: 2})
	r.prewarm(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.Get(ctx)
	boundedWantErr(t, err, context.Canceled)
	_, err = r.TryGet(ctx)
	boundedWantErr(t, err, context.Canceled)
	_, err = r.GetIdle(ctx)
	boundedWantErr(t, err, context.Canceled)
	boundedWantErr(t, r.GetMany(ctx, make([]boundedLease, 1)), context.Canceled)
	boundedWantErr(t, r.Prewarm(ctx, 2), context.Canceled)
	r.want(1, 0, 0)
}

func TestBoundedLeaseEndsOnce(t *testing.T) {
	keep := func(o *boundedObject) (*boundedObject, bool) { return o, true }
	for _, cfg := range []boundedConfig{{Max: 1}, {Max: 1, Reset: keep}} {
		r := boundedStart(t, cfg)
		stale := []boundedLease{{}}
		for i := range 9 { // new objects, and ones lent in place
			l := r.get()
			for _, old := range stale {
				old.Release()
				old.Discard()
				if boundedExit(func() { old.Value() }) == nil {
					t.Fatal("Value of an ended lease did not panic")
				}
			}
			r.want(0, 1, 0)
			r.use(l, false)
			if stale = append(stale, l); i%3 == 2 {
				l.Discard()
				l.Release()
				r.want(0, 0, 0)
			} else {
				l.Release()
				l.Discard()
				r.want(1, 0, 0)
			}
		}
	}
}

func TestBoundedResetResult(t *testing.T) {
	var destroyed []int
	b, err := pool.NewBounded(pool.BoundedConfig[int]{
		Max: 1,
		New: func(context.Context) (int, error) { return 1, nil },
		Reset: func(n int) (int, bool) {
			if n == 3 {
				return 0, false
			}
			return n + 1, true
		},
		Destroy: func(n int) { destroyed = append(destroyed, n) },
	})
	boundedWantErr(t, err, nil)
	for _, want := range []int{1, 2, 3, 1} {
		l, err := b.TryGet(t.Context())
		if err != nil || l.Value() != want {
			t.Fatalf("got error %v, or not object %d", err, want)
		}
		l.Release()
	}
	if len(destroyed) != 1 || destroyed[0] != 3 {
		t.Errorf("destroyed %v, want the refused object", destroyed)
	}
}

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

func TestBoundedNilReceiverPanics(t *testing.T) {
	var b *pool.Bounded[int]
	for name, call := range map[string]func(){
		"Get":      func() { _, _ = b.Get(t.Context()) },
		"TryGet":   func() { _, _ = b.TryGet(t.Context()) },
		"GetIdle":  func() { _, _ = b.GetIdle(t.Context()) },
		"GetMany":  func() { _ = b.GetMany(t.Context(), nil) },
		"Sweep":    func() { b.Sweep(func(int) bool { return true }) },
		"Clear":    func() { b.Clear() },
		"SetMax":   func() { _ = b.SetMax(1) },
		"Prewarm":  func() { _ = b.Prewarm(t.Context(), 1) },
		"Close":    func() { _ = b.Close() },
		"Shutdown": func() { _ = b.Shutdown(t.Context()) },
		"Stats":    func() { b.Stats() },
	} {
		if boundedExit(call) == nil {
			t.Errorf("%s did not panic", name)
		}
	}
}

func TestBoundedWarmUseAllocatesNothing(t *testing.T) {
	if race.Enabled || check.Enabled {
		t.Skip("the checking builds allocate")
	}
	t.Run("plain", func(t *testing.T) { boundedWantNoAllocations(t, boundedConfig{Max: 2}) })
	t.Run("many objects", func(t *testing.T) {
		r, all := boundedStart(t, boundedConfig{Max: 500}), make([]boundedLease, 500)
		boundedWant(t, "allocations", testing.AllocsPerRun(20, func() {
			boundedWantErr(t, r.GetMany(t.Context(), all), nil)
			boundedRelease(all...)
			r.Sweep(func(*boundedObject) bool { return true })
		}), 0)
	})
	t.Run("every setting", func(t *testing.T) {
		boundedWantNoAllocations(t, boundedConfig{
			Max: 2, IdleTimeout: time.Hour, NewTimeout: time.Hour, MaxLifetime: time.Hour, MinAlive: 1,
			LeakTimeout: time.Hour, OnLeak: boundedIgnoreLeak,
			Reset: func(o *boundedObject) (*boundedObject, bool) { return o, true },
			Check: func(context.Context, *boundedObject, time.Duration) error { return nil },
		})
	})
}

func boundedWantNoAllocations(t *testing.T, cfg boundedConfig) {
	r, ctx := boundedStart(t, cfg), t.Context()
	var both [2]boundedLease
	if n := testing.AllocsPerRun(1000, func() {
		boundedWantErr(t, r.GetMany(ctx, both[:]), nil)
		boundedRelease(both[:]...)
		a, b := r.get(), r.get()
		_, _ = r.TryGet(ctx)
		_, _ = r.GetIdle(ctx)
		boundedRelease(a, b)
		r.Sweep(func(*boundedObject) bool { return true })
	}); n != 0 {
		t.Errorf("%v allocations without waiting", n)
	}

	defer r.get().Release()
	held := make(chan boundedLease)
	defer close(held)
	go func() {
		for l := range held {
			for r.Stats().Waiting == 0 {
				runtime.Gosched()
			}
			l.Release()
		}
	}()
	l := r.get()
	if n := testing.AllocsPerRun(1000, func() {
		held <- l
		l, _ = r.Get(ctx)
	}); n != 0 {
		t.Errorf("%v allocations with waiting", n)
	}
	l.Release()
}

func TestBoundedMemoryFollowsLiveObjects(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := heap()
	r := boundedStart(t, boundedConfig{Max: math.MaxInt})
	for range 30_000 { // each is discarded while in a list, and no Get searches that
		r.prewarm(1)
		r.get().Discard()
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("an empty pool holds %d bytes", grown)
	}
}

func TestBoundedDiscardFromUnderOtherObjects(t *testing.T) {
	boundedProcs(t, 1)
	r := boundedStart(t, boundedConfig{Max: 4})
	r.prewarm(2)
	l := r.get()
	r.prewarm(4)
	object := weak.Make(l.Value())
	l.Discard()
	r.want(3, 0, 0)
	if runtime.GC(); object.Value() != nil {
		t.Error("an ended lease keeps its destroyed object alive")
	}
	runtime.KeepAlive(l)
}
