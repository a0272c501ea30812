package cache

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/tick/ticktest"
)

// A machine runs a cache on one processor, which it gives each of many shards in
// turn. So work moves exactly when the test says.
type machine struct {
	Cache[int]
	id     int // of the real processor
	shards []*shard[int]
	made   int
}

func newMachine(t *testing.T, processors int, cfg Config) *machine {
	old := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
	ticktest.Manual(t)
	m := new(machine)
	m.id = proc.Pin()
	proc.Unpin(m.id)
	m.Start(cfg)
	for i := range processors {
		m.addShard(m.id + i)
		m.shards = append(m.shards, m.shardOf(m.id+i))
	}
	return m
}

func (m *machine) moveTo(processor int) {
	unsafe.Slice((**shard[int])(m.table), m.size.Load())[m.id] = m.shards[processor]
}

// get and put call c as a pool would.
func get(c *Cache[int]) (hit bool) {
	if _, hit = c.TryGet(); !hit {
		_, hit = c.TakeOne()
	}
	return hit
}

func put(c *Cache[int]) {
	if !c.TryPut(1) {
		c.GiveOne(Item[int]{Value: 1})
	}
}

// burst Gets n objects and then Puts them, and returns the misses.
func burst(c *Cache[int], n int) (misses int) {
	for range n {
		if !get(c) {
			misses++
		}
	}
	for range n {
		put(c)
	}
	return misses
}

// visit moves to a processor, and makes about so many Gets there.
func (m *machine) visit(processor, gets, held int) {
	m.moveTo(processor)
	for range gets / held {
		m.made += burst(&m.Cache, held)
	}
}

func TestWanderingWorkKeepsItsBound(t *testing.T) {
	const processors, moves = 8, 24
	for _, collections := range []int{0, 1} {
		for _, held := range []int{1, 4, 100} {
			for _, gets := range []int{100, 3000, 40_000} {
				if Instrumented && gets > 3000 {
					continue
				}
				t.Run(fmt.Sprintf("collections=%d/held=%d/gets=%d", collections, held, gets), func(t *testing.T) {
					m := newMachine(t, processors, Config{})
					for move := range moves + 1 {
						m.visit(move%processors, gets, held)
						// sync.Pool leaves one object on each processor, and loses it to collections.
						bySyncPool := held + move
						if collections == 0 {
							bySyncPool = held + min(move, processors-1)
						}
						if limit := 2*bySyncPool + min((move+1)*gets/500, 65*processors); m.made > limit {
							t.Fatalf("%d objects made in %d moves, want at most %d", m.made, move, limit)
						}
						ticktest.Collect(collections)
					}
				})
			}
		}
	}
}

// A syncPoolModel counts the objects that sync.Pool would make with no collections. It
// has one private object for each processor, and shares the others.
type syncPoolModel struct {
	private      map[int]bool
	shared, made int
}

func (p *syncPoolModel) get(processor int) {
	switch {
	case p.private[processor]:
		p.private[processor] = false
	case p.shared > 0:
		p.shared--
	default:
		p.made++
	}
}

func (p *syncPoolModel) put(processor int) {
	if p.private[processor] {
		p.shared++
	}
	p.private[processor] = true
}

// Here work also moves while it holds objects, and holds a changing number.
func TestIrregularWorkKeepsItsBound(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			processors, most, stay := 2+rng.IntN(15), 1<<rng.IntN(8), 1<<rng.IntN(10)
			m, model := newMachine(t, processors, Config{}), syncPoolModel{private: map[int]bool{}}
			for on, held, gets := 0, 0, 0; gets < 20_000; {
				if rng.IntN(stay) == 0 {
					on = rng.IntN(processors)
				}
				m.moveTo(on)
				want := rng.IntN(most + 1)
				for ; held < want; held, gets = held+1, gets+1 {
					model.get(on)
					if !get(&m.Cache) {
						m.made++
					}
				}
				for ; held > want; held-- {
					model.put(on)
					put(&m.Cache)
				}
				if limit := 2*model.made + min(gets/500, 65*processors); m.made > limit {
					t.Fatalf("%d objects made in %d Gets, want at most %d", m.made, gets, limit)
				}
			}
		})
	}
}

func TestBusyStackHoldsTheWholeBurst(t *testing.T) {
	for _, held := range []int{1, 2, 3, 8, 30, maxDepth} {
		m := newMachine(t, 64, Config{})
		m.visit(5, (held+1)*callsPerPlace, held)
		for range 2 { // the depth comes back with the first burst after a tick
			if s := m.shards[5]; len(s.stack) != held || s.count() != held {
				t.Errorf("holding %d: %d objects in %d places", held, s.count(), len(s.stack))
			}
			ticktest.Collect(1)
			m.visit(5, held, held)
		}
	}
}

// More shelves than one stock covers.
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

// needsNoLock fails unless call finishes while every shelf is locked.
func needsNoLock(t *testing.T, k *core[int], call func()) {
	t.Helper()
	locked, done := make(chan struct{}), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		k.lockAll()
		defer k.unlockAll()
		close(locked)
		select {
		case <-done:
		case <-time.After(10 * time.Second):
			t.Error("the call waited for a shelf")
		}
	})
	<-locked
	call()
	close(done)
	wg.Wait()
}

func TestRefusalTakesNoLockWhileObjectsFade(t *testing.T) {
	const limit = 200
	m := newMachine(t, 64, Config{Quota: Quota{Budget: new(Budget), Limit: limit, Weight: 1}})
	for i := range limit {
		m.moveTo(i % 64)
		m.GiveOne(Item[int]{})
	}
	k := m.core.Load()
	if ticktest.Collect(2); k.fading.Load() == nil {
		t.Fatal("nothing fades")
	}
	needsNoLock(t, k, func() {
		for range 100 {
			m.GiveOne(Item[int]{})
		}
	})
	if st := m.Stats(); st.Refused != 100 || st.Idle != limit {
		t.Errorf("Stats = %+v, want 100 refused", st)
	}
}

func TestRepeatedMissTakesNoLock(t *testing.T) {
	m := newMachine(t, 64, Config{})
	for i := range 64 {
		m.moveTo(i)
		m.GiveOne(Item[int]{})
	}
	if n := m.Take(make([]Item[int], 65)); n != 64 {
		t.Fatalf("took %d of 64", n)
	}
	for range 2 * warmUp {
		m.TakeOne()
	}
	needsNoLock(t, m.core.Load(), func() { m.TakeOne(); m.Miss() })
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
		if sh := k.findStocked(freshObjects, home); sh != nil {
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

func TestIdleIsOffOnlyByWhatMoves(t *testing.T) {
	const idle = 200
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	ticktest.Manual(t)
	var c Cache[int]
	c.Start(Config{})
	for id := range 64 {
		c.addShard(id)
	}
	c.Give(make([]Item[int], idle))

	var bursts atomic.Int64
	var stop atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop.Store(true)
	wg.Go(func() {
		for !stop.Load() {
			burst(&c, 1)
			bursts.Add(1)
		}
	})
	for reads := 0; reads < 2000 || bursts.Load() < 20_000; reads++ {
		// One is in use, and a move between processors may hide it or count it twice.
		if got := c.Stats().Idle; got < idle-2 || got > idle+1 {
			t.Fatalf("Idle = %d, with %d objects and one in use", got, idle)
		}
	}
}
