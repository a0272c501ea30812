package pool_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

type object struct {
	owned atomic.Bool
	_     [252]byte
}

func newObject() *object { return new(object) }

func newPool() *pool.Pool[*object] { return &pool.Pool[*object]{New: newObject} }

// cycle holds n objects at once.
func cycle(p *pool.Pool[*object], n int) {
	held := make([]*object, n)
	for i := range held {
		held[i] = p.Get()
	}
	for _, x := range held {
		p.Put(x)
	}
}

// heat uses p until this processor keeps objects privately, some of them on its
// stack. A pool that is lightly used keeps none, and would test too little.
func heat(p *pool.Pool[*object]) {
	for range 100 {
		cycle(p, 40)
	}
}

// coldAndHot runs test on one processor, with an unused pool and with an empty
// one whose private part is open. Collections happen only when the test asks.
func coldAndHot(t *testing.T, newPool func() *pool.Pool[*object], test func(*testing.T, *pool.Pool[*object])) {
	setProcs(t, 1)
	ticktest.Manual(t)
	t.Run("cold", func(t *testing.T) { test(t, newPool()) })
	t.Run("hot", func(t *testing.T) {
		p := newPool()
		heat(p)
		drain(p)
		test(t, p)
	})
}

func drain[T any](p *pool.Pool[T]) (all []T) {
	for {
		x, ok := p.GetIdle()
		if !ok {
			return all
		}
		all = append(all, x)
	}
}

// putWatched puts n new objects, and returns a count of those not yet collected.
func putWatched(put func(*object), n int) (alive func() int) {
	watched := make([]weak.Pointer[object], n)
	for i := range watched {
		x := newObject()
		watched[i] = weak.Make(x)
		put(x)
	}
	return func() (n int) {
		for _, w := range watched {
			if w.Value() != nil {
				n++
			}
		}
		return n
	}
}

func setProcs(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func checkAddsUp(t *testing.T, st pool.Stats) {
	t.Helper()
	if int64(st.Puts-st.Refused-st.Evicted-st.Hits) != int64(st.Idle) {
		t.Errorf("Stats do not add up: %+v", st)
	}
}

func checkPanics(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if r := recover(); r == nil || !strings.Contains(fmt.Sprint(r), want) {
			t.Errorf("panic = %v, want one with %q", r, want)
		}
	}()
	f()
}

// scaled is n, or less in the builds that are many times slower.
func scaled(n int) int {
	if cache.Instrumented || testing.Short() {
		return n / 20
	}
	return n
}

// meanwhile calls f over and over until the returned function is called.
func meanwhile(f func()) (stop func()) {
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for !done.Load() {
			f()
			runtime.Gosched()
		}
	})
	return func() { done.Store(true); wg.Wait() }
}
