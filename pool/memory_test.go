package pool_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func allocsPerCycle[T any](newValue func() T) float64 {
	p := &pool.Pool[T]{New: newValue}
	l := p.Local()
	held := make([]T, 300)
	work := func() {
		for i := range held {
			held[i] = p.Get()
		}
		for _, x := range held {
			l.Put(x)
		}
		l.Flush()
		p.GetMany(held)
		p.PutMany(held)
		p.Put(p.Get())
	}
	for range 50 {
		work()
	}
	return testing.AllocsPerRun(1, work)
}

func TestAllocations(t *testing.T) {
	if race.Enabled && check.Enabled {
		t.Skip("the records' sync.Pool forgets at random")
	}
	setProcs(t, 1)
	ticktest.Manual(t)
	type wide struct {
		name string
		n    [9]int
	}
	var unused pool.Pool[int]
	for name, n := range map[string]float64{
		"pointer": allocsPerCycle(newObject),
		"slice":   allocsPerCycle(func() []byte { return make([]byte, 8) }),
		"struct":  allocsPerCycle(func() wide { return wide{"x", [9]int{1}} }),
		"any":     allocsPerCycle(func() any { return newObject() }),
		"unused":  testing.AllocsPerRun(1, func() { unused = pool.Pool[int]{}; unused.Clear(); unused.Stats() }),
	} {
		if n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestPoolKeepsNothingThatLeft(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		for name, remove := range map[string]func(){
			"Get":     func() { drain(p) },
			"GetMany": func() { p.GetMany(make([]*object, 500)) },
			"Clear":   func() { p.Clear(); p.Stats() },
		} {
			alive := putWatched(p.Put, 500)
			remove()
			if ticktest.Collect(1); alive() != 0 {
				t.Errorf("after %s, %d objects are alive", name, alive())
			}
		}
		heat(p)
		alive := putWatched(p.Put, 500)
		p.Clear()
		if ticktest.Collect(3); alive() != 0 {
			t.Errorf("after Clear and no other call, %d objects are alive", alive())
		}
	})
}

func TestDroppedPoolsCostNothing(t *testing.T) {
	heap := func() int64 {
		ticktest.Collect(4)
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before, goroutines := heap(), runtime.NumGoroutine()
	for i := range 100_000 {
		p := newPool()
		if i%2 == 0 && !race.Enabled { // there, a timer stays until it fires
			p.IdleTimeout = time.Hour
		}
		cycle(p, 1)
	}
	// The slack is for the runtime's timer heaps, and its finalizer and cleanup goroutines.
	if grown := heap() - before; grown > 1<<20 || runtime.NumGoroutine() > goroutines+2 {
		t.Errorf("%d more bytes, %d more goroutines", grown, runtime.NumGoroutine()-goroutines)
	}

	for _, timeout := range []time.Duration{0, time.Hour} {
		p := &pool.Pool[*object]{New: newObject, KeepIdle: 100, IdleTimeout: timeout}
		heat(p)
		alive := putWatched(p.Put, 10)
		if ticktest.Collect(2); alive() != 0 {
			t.Errorf("IdleTimeout %v: an unreachable pool keeps %d objects", timeout, alive())
		}
	}
}
