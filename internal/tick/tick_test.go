package tick_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/tick"
	"github.com/percore/percore/internal/tick/ticktest"
)

// A countdown wants so many ticks.
type countdown struct {
	tick.Schedule
	left atomic.Int64
}

func (c *countdown) Age() bool { return c.left.Add(-1) > 0 }

func start(ticks int64, period time.Duration) *countdown {
	c := new(countdown)
	c.left.Store(ticks)
	c.Init(c, period)
	c.Wake()
	return c
}

func TestTicksOncePerCollectionWhileWanted(t *testing.T) {
	ticktest.Manual(t)
	c := start(2, 0)
	c.Wake()
	for _, want := range []int64{1, 0, 0} {
		if ticktest.Collect(1); c.left.Load() != want {
			t.Fatalf("%d ticks left, want %d", c.left.Load(), want)
		}
	}
	c.Wake()
	if ticktest.Collect(2); c.left.Load() != -1 {
		t.Errorf("%d ticks after a Wake, want 1", -c.left.Load())
	}
}

func TestSpareTimersDoNotHurryTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(100, time.Minute)
		for range 10 * 60 {
			time.Sleep(time.Second)
			synctest.Wait()
			c.Wake()
		}
		if ticks := 100 - c.left.Load(); ticks != 10 {
			t.Errorf("%d ticks in 10 periods", ticks)
		}
	})
}

func TestTicksOutliveOthersBlocking(t *testing.T) {
	for name, attach := range map[string]func(block func()){
		"finalizer": func(block func()) { runtime.SetFinalizer(new(*int), func(**int) { block() }) },
		"cleanup":   func(block func()) { runtime.AddCleanup(new(*int), func(int) { block() }, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			blocked, release := make(chan struct{}), make(chan struct{})
			defer close(release)
			attach(func() { close(blocked); <-release })
			runtime.GC()
			<-blocked
			c := start(3, 0)
			if ticktest.Collect(3); c.left.Load() != 0 {
				t.Errorf("%d of 3 ticks did not come", c.left.Load())
			}
		})
	}
}

func TestTicksOutliveProcessors(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	c := start(1<<30, 0)
	for range 30 {
		runtime.GOMAXPROCS(16)
		go runtime.GC()
		runtime.Gosched()
		runtime.GOMAXPROCS(1)
	}
	left := c.left.Load()
	if ticktest.Collect(2); c.left.Load() == left {
		t.Error("the ticks stopped")
	}
}
