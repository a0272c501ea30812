package pool_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func TestIdleObjectsGoInThreeCycles(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		alive := putWatched(p.Put, 1000)
		if ticktest.Collect(1); alive() != 1000 {
			t.Errorf("%d of 1000 survived one cycle", alive())
		}
		if ticktest.Collect(2); alive() != 0 {
			t.Errorf("%d survived three cycles", alive())
		}
		if st := p.Stats(); st.Idle != 0 || st.Evicted != 1000 {
			t.Errorf("Stats = %+v, want 1000 evicted", st)
		}
	})
}

func TestWorkingSetSurvives(t *testing.T) {
	// Left to themselves, ticks land before, during or after the next round.
	for name, collect := range map[string]func(){"prompt ticks": func() { ticktest.Collect(1) }, "free ticks": runtime.GC} {
		t.Run(name, func(t *testing.T) {
			ticktest.Manual(t)
			p := newPool()
			for range 20 {
				cycle(p, 1000)
				collect()
			}
			if misses := p.Stats().Misses; misses > 1200 {
				t.Errorf("%d New calls for a working set of 1000", misses)
			}
		})
	}
}

func TestSurplusAgesOut(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		alive := putWatched(p.Put, 10_000)
		misses := p.Stats().Misses
		for range 4 {
			for range 5000 {
				p.Put(p.Get())
			}
			ticktest.Collect(1)
		}
		if st := p.Stats(); alive() != 1 || st.Idle != 1 || st.Misses != misses {
			t.Errorf("%d alive, Stats = %+v; want just the one in use", alive(), st)
		}
	})
}

func TestKeepIdle(t *testing.T) {
	keeping := func() *pool.Pool[*object] { return &pool.Pool[*object]{New: newObject, KeepIdle: 32} }
	coldAndHot(t, keeping, func(t *testing.T, p *pool.Pool[*object]) {
		for _, c := range []struct{ put, want int }{{0, 0}, {5, 5}, {32, 32}, {1000, 32}} {
			alive := putWatched(p.Put, c.put)
			ticktest.Collect(6)
			if n, got := alive(), len(drain(p)); n != c.want || got != c.want {
				t.Errorf("of %d, %d are alive and %d came back; want %d", c.put, n, got, c.want)
			}
		}
	})
	t.Run("prewarmed", func(t *testing.T) {
		setProcs(t, 8)
		p := keeping()
		p.Prewarm(32)
		for range 10 {
			runtime.GC()
		}
		if cycle(p, 32); p.Stats().Misses != 0 {
			t.Errorf("Stats = %+v, want no miss", p.Stats())
		}
	})
}

func TestKeepIdleHoldsWhenGetsTakeTheKept(t *testing.T) {
	ticktest.Manual(t)
	p := &pool.Pool[*object]{New: newObject, KeepIdle: 32}
	p.Prewarm(1000)
	ticktest.Collect(2)
	p.GetMany(make([]*object, 100))
	if ticktest.Collect(4); len(drain(p)) != 32 {
		t.Errorf("Stats = %+v, want 132 hits", p.Stats())
	}
}

func TestIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool.Pool[*object]{IdleTimeout: time.Minute, KeepIdle: 3}
		idleAfter := func(d time.Duration, want int) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			if st := p.Stats(); st.Idle != want {
				t.Fatalf("Stats = %+v, want %d idle", st, want)
			}
		}
		for range 2 { // the second time, the timer has stopped
			drain(p)
			putWatched(p.Put, 200)
			ticktest.Collect(4)
			idleAfter(59*time.Second, 200)
			putWatched(p.Put, 10)
			idleAfter(59*time.Second, 210)
			putWatched(p.Put, 5)
			idleAfter(2*time.Second, 5)
			idleAfter(time.Hour, 3)
		}
	})
}

// awaitIdle waits, with no collection, for want idle objects. It is for tests of
// what a pool does only outside a bubble, and so uses the real clock.
func awaitIdle(t *testing.T, p *pool.Pool[*object], want int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); p.Stats().Idle != want; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("Stats = %+v, want %d idle", p.Stats(), want)
		}
	}
}

func TestIdleTimeoutReachesPrivateObjects(t *testing.T) {
	ticktest.Manual(t)
	p := &pool.Pool[*object]{New: newObject, IdleTimeout: 20 * time.Millisecond, KeepIdle: 2}
	heat(p)
	awaitIdle(t, p, 2)
}
