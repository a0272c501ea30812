package pools

import (
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unsafe"
	"weak"

	"github.com/percore/percore/internal/race"
)

// everyDesign returns each type of pool in the lists, once.
func everyDesign() []Design {
	all := slices.Concat(Libraries, Primitives, Steps)
	for _, s := range Selectors {
		all = append(all, s.Design)
	}
	for _, p := range Policies {
		all = append(all, Design{p.Name, func() Pool { return p.New(NewObject) }})
	}
	seen := map[reflect.Type]bool{}
	return slices.DeleteFunc(all, func(d Design) bool {
		kind := reflect.TypeOf(d.New())
		again := seen[kind]
		seen[kind] = true
		return again
	})
}

// A ledger counts the times that an object was handed out while it had an owner.
type ledger struct {
	pool    Pool
	clashes atomic.Int64
}

// ownerFlag lies in the object, past the byte that Use writes.
func ownerFlag(o *Object) *atomic.Bool { return (*atomic.Bool)(unsafe.Pointer(&o.Data[8])) }

func (l *ledger) get() *Object {
	o := l.pool.Get().Use() // before the flag, whose ordering would hide a race
	if ownerFlag(o).Swap(true) {
		l.clashes.Add(1)
	}
	return o
}

func (l *ledger) put(o *Object) {
	ownerFlag(o).Store(false)
	l.pool.Put(o.Use())
}

// countClashes mixes bursts, hand-offs between goroutines, Churn and GC cycles.
func countClashes(p Pool, rounds int) int64 {
	l := ledger{pool: p}
	handOff := make(chan *Object, 64)
	var getters, putters sync.WaitGroup
	for g := range 8 {
		getters.Go(func() {
			var burst []*Object
			for i := range rounds {
				for range 1 + i%5 {
					burst = append(burst, l.get())
				}
				for _, o := range burst {
					l.put(o)
				}
				burst = burst[:0]
				p.Churn(2)
				if g%2 == 0 {
					handOff <- l.get()
				}
				if i == rounds/2 && g < 2 {
					runtime.GC()
				}
			}
		})
		putters.Go(func() {
			for o := range handOff {
				l.put(o)
			}
		})
	}
	getters.Wait()
	close(handOff)
	putters.Wait()
	return l.clashes.Load()
}

func TestStressNeverTwoOwners(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rounds := 4000
	if race.Enabled {
		rounds = 200
	}
	for _, design := range everyDesign() {
		t.Run(design.Name, func(t *testing.T) {
			for _, procs := range [][2]int{{1, 1}, {2, 2}, {3, 16}, {16, 5}} {
				runtime.GOMAXPROCS(procs[0])
				p := design.New()
				runtime.GOMAXPROCS(procs[1])
				if n := countClashes(p, rounds); n != 0 {
					t.Errorf("made at GOMAXPROCS %d, used at %d: two owners, %d times", procs[0], procs[1], n)
				}
			}
		})
	}
}

// twicePut files every object twice.
type twicePut struct{ MutexRing }

func (p *twicePut) Put(o *Object) {
	p.MutexRing.Put(o)
	p.MutexRing.Put(o)
}

func TestTwoOwnersAreNoticed(t *testing.T) {
	if race.Enabled {
		t.Skip("two owners are a data race")
	}
	if countClashes(new(twicePut), 100) == 0 {
		t.Error("a pool that files objects twice passed")
	}
}

func TestEveryDesignReusesObjects(t *testing.T) {
	const gets = 1000
	for _, design := range everyDesign() {
		p, distinct := design.New(), map[*Object]bool{}
		for range gets {
			o := p.Get()
			distinct[o] = true
			p.Put(o)
		}
		if len(distinct) > gets/2 { // under -race, sync.Pool drops one Put in four
			t.Errorf("%s: %d objects for %d Gets", design.Name, len(distinct), gets)
		}
	}
}

func TestObjectFillsItsCacheLines(t *testing.T) {
	if size := unsafe.Sizeof(Object{}); size != 256 {
		t.Errorf("an Object is %d bytes, want 256", size)
	}
}

func TestCondRingWaitsAtCapacity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewCondRing()
		var last *Object
		for range capacity {
			last = p.Get()
		}
		got := make(chan *Object)
		go func() { got <- p.Get() }()
		synctest.Wait()
		p.Put(last)
		if <-got != last {
			t.Error("Get made an object past the capacity")
		}
	})
}

func TestClearAtGCFreesWhatNeverEvictKeeps(t *testing.T) {
	idleIn := func(p Pool) weak.Pointer[Object] {
		o := p.Get()
		p.Put(o)
		return weak.Make(o)
	}
	clearing, keeping := NewClearAtGC(NewObject), NewNeverEvict(NewObject)
	kept := idleIn(keeping)
	for range 2 { // the second shows that the sentinel is set again
		dropped := idleIn(clearing)
		for cycles := 0; dropped.Value() != nil; cycles++ {
			if cycles == 1000 {
				t.Fatal("ClearAtGC kept an idle object")
			}
			runtime.GC()
		}
	}
	if kept.Value() == nil {
		t.Error("NeverEvict lost an idle object")
	}
	runtime.KeepAlive(clearing)
	runtime.KeepAlive(keeping)
}

func TestTraceCounts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	trace := NewStacksAtRandom().NewTrace()
	runtime.GOMAXPROCS(1)
	trace.Churn(1000)
	var total int64
	for shard, load := range trace.Loads() {
		if total += load; load == 0 {
			t.Errorf("shard %d was never chosen", shard)
		}
	}
	if total != 1000 || trace.FailedCAS() != 0 || trace.Moves() != 0 {
		t.Errorf("alone: %d Gets, %d failed, %d moves; want 1000, 0, 0", total, trace.FailedCAS(), trace.Moves())
	}

	for i := range trace.shards {
		trace.shards[i].shard.lastProcessor.Store(99)
	}
	if trace.Churn(1000); trace.Moves() != 4 {
		t.Errorf("%d moves after another processor used 4 shards, want 4", trace.Moves())
	}
}
