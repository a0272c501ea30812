package cache

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
)

// More shelves than one group has.
func TestEveryShelfIsWithinReach(t *testing.T) {
	const processors = 2*groupSize + 10
	m := newMachine(t, processors, Config{})
	for from := range processors {
		m.moveTo(from)
		m.GiveOne(Item[int]{Value: from})
		m.moveTo((from*7 + 3) % processors)
		if it, ok := m.TakeOne(); !ok || it.Value != from {
			t.Fatalf("TakeOne = %d, %v; want the object of processor %d", it.Value, ok, from)
		}
	}
}

// Otherwise, on many processors, all that only Get would queue at the same shelf.
func TestGetKeepsToItsLastSupplier(t *testing.T) {
	const getter, nearest, supplier = 0, 1, 2
	m := newMachine(t, 3, Config{})
	give := func(processor int) {
		m.moveTo(processor)
		m.GiveOne(Item[int]{Value: processor})
		m.moveTo(getter)
	}
	give(supplier)
	m.TakeOne()
	give(nearest)
	give(supplier)
	for _, want := range []int{supplier, nearest} {
		if it, ok := m.TakeOne(); !ok || it.Value != want {
			t.Fatalf("TakeOne = %d, %v; want the object of processor %d", it.Value, ok, want)
		}
	}
}

// A Get looks for fresh objects on every shelf before it takes a victim. It must not
// visit, time after time, all the shelves that have only victims.
func TestTakingVictimsVisitsFewShelves(t *testing.T) {
	const processors, each = 64, 4
	m := newMachine(t, processors, Config{})
	for i := range processors {
		m.moveTo(i)
		m.Give(make([]Item[int], each))
	}
	ticktest.Collect(1)
	k, home := m.core.Load(), &m.shards[processors-1].shelf
	for range processors * each {
		if _, ok := m.TakeOne(); !ok {
			t.Fatalf("a victim is out of reach: %+v", m.Stats())
		}
		if sh := k.findNonEmpty(freshObjects, home); sh != nil {
			t.Fatalf("the next Get would look for fresh objects on shelf %d again", sh.index)
		}
	}
}

// A tick moves an object between a shelf's stacks while a Get looks at those in turn.
func TestGetFindsKeptObjectsAmidTicks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var c Cache[int]
	// The limit is too low for private places, so every object is on a shelf.
	c.Start(Config{KeepIdle: 1, Quota: Quota{Budget: new(Budget), Limit: privateShare - 1, Weight: 1}})
	c.GiveOne(Item[int]{})

	var ticks atomic.Int64
	var stop atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop.Store(true)
	wg.Go(func() {
		for k := c.core.Load(); !stop.Load(); ticks.Add(1) {
			k.Age()
		}
	})
	for gets := 0; gets < 20_000 || ticks.Load() < 20_000; gets++ {
		it, ok := c.TakeOne()
		if !ok {
			t.Fatalf("Get %d missed: %+v", gets, c.Stats())
		}
		c.GiveOne(it)
	}
}
