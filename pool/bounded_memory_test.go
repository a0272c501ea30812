package pool_test

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/pool"
)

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

func TestBoundedClosedPoolIsCollectedBeforeItsTimers(t *testing.T) {
	for name, cfg := range map[string]boundedConfig{
		"IdleTimeout": {IdleTimeout: time.Hour},
		"MaxLifetime": {MaxLifetime: time.Hour},
		"NewTimeout":  {NewTimeout: time.Hour},
		"MinAlive":    {MinAlive: 2},
		"LeakTimeout": {LeakTimeout: time.Hour, OnLeak: boundedIgnoreLeak},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // its clock stands still, so no timer fires
				var held []weak.Pointer[[1 << 10]byte]
				for range 200 {
					captured, cfg := new([1 << 10]byte), cfg
					held = append(held, weak.Make(captured))
					cfg.Max, cfg.New = 2, func(context.Context) (*boundedObject, error) {
						runtime.KeepAlive(captured)
						return new(boundedObject), nil
					}
					b, err := pool.NewBounded(cfg)
					boundedWantErr(t, err, nil)
					l, err := b.Get(t.Context())
					boundedWantErr(t, err, nil)
					l.Release()
					boundedWantErr(t, b.Close(), nil)
				}
				synctest.Wait()
				runtime.GC()
				for _, w := range held {
					if w.Value() != nil {
						t.Fatal("a closed pool keeps its New alive")
					}
				}
			})
		})
	}
}

// boundedGoroutines returns the stack of each goroutine that package pool has
// started, by the goroutine's number.
func boundedGoroutines(t *testing.T) map[string]string {
	var all strings.Builder
	boundedWantErr(t, pprof.Lookup("goroutine").WriteTo(&all, 2), nil)
	stacks, byPool := map[string]string{}, regexp.MustCompile(`created by \S+/pool\.`)
	for stack := range strings.SplitSeq(all.String(), "\n\n") {
		if byPool.MatchString(stack) {
			stacks[strings.Fields(stack)[1]] = stack
		}
	}
	return stacks
}

func TestBoundedPlainPoolHasNoGoroutine(t *testing.T) {
	earlier := boundedGoroutines(t) // those of other tests' pools may still be ending
	r := boundedStart(t, boundedConfig{Max: 2, IdleTimeout: time.Hour, New: func(context.Context) (*boundedObject, error) {
		if !bytes.Contains(debug.Stack(), []byte("testing.tRunner")) {
			t.Error("New ran on another goroutine")
		}
		return nil, nil
	}})
	boundedRelease(r.hold(2)...)
	for number, stack := range boundedGoroutines(t) {
		if earlier[number] == "" {
			t.Errorf("the pool has a goroutine:\n%s", stack)
		}
	}
}
