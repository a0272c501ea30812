package pool_test

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

var (
	global     pool.Pool[[]int]
	fromGlobal = func() []int {
		global.Put([]int{7})
		return global.Get()
	}()
)

func TestZeroValue(t *testing.T) {
	if !slices.Equal(fromGlobal, []int{7}) {
		t.Errorf("during init, got %v back", fromGlobal)
	}
	// After an int32, to catch misalignment on 32-bit machines.
	var holder struct {
		_     int32
		pools [2]pool.Pool[string]
	}
	p := &holder.pools[1]
	if got := p.Get(); got != "" {
		t.Errorf("Get without New = %q", got)
	}
	p.New = func() string { return "late" }
	for range 1000 {
		p.Put(p.Get())
	}
	if got := p.Get(); got != "late" {
		t.Errorf("Get = %q, want the result of a New assigned late", got)
	}
	checkAddsUp(t, p.Stats())
}

func TestOverwriteWithZero(t *testing.T) {
	p := newPool()
	for range 20 {
		heat(p)
		runtime.GC() // its tick runs beside the assignment
		*p = pool.Pool[*object]{New: newObject}
		if _, ok := p.GetIdle(); ok || p.Stats() != (pool.Stats{Misses: 1}) {
			t.Fatalf("the old pool shows through: %+v", p.Stats())
		}
	}
}

func TestCounts(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		want := p.Stats()
		a, b := p.Get(), newObject()
		p.Put(a)
		p.Put(b)
		p.Put(nil)
		if got := p.Get(); got != a && got != b {
			t.Error("Get made an object while two were idle")
		}
		p.Clear()
		if _, ok := p.GetIdle(); ok {
			t.Error("GetIdle found an object after Clear")
		}
		want.Hits++
		want.Misses += 2
		want.Puts += 2
		want.Evicted++
		if got := p.Stats(); got != want {
			t.Errorf("Stats = %+v, want %+v", got, want)
		}
	})
}

// kept reports whether Put, PutMany and Local.Put keep the zero T.
func kept[T any](t *testing.T) bool {
	var p pool.Pool[T]
	var zero T
	l := p.Local()
	for range 200 {
		p.Put(zero)
		p.PutMany([]T{zero})
		l.Put(zero)
	}
	l.Flush()
	st := p.Stats()
	if st != (pool.Stats{}) && (st.Puts != 600 || st.Idle != 600) {
		t.Errorf("%T: Stats = %+v, want all or nothing", zero, st)
	}
	return st.Puts > 0
}

func TestOnlyNilIsIgnored(t *testing.T) {
	for i, keeps := range []func(*testing.T) bool{
		kept[*int], kept[[]byte], kept[map[int]int], kept[chan int], kept[func()], kept[any], kept[error], kept[unsafe.Pointer],
	} {
		if keeps(t) {
			t.Errorf("nil of kind %d was kept", i)
		}
	}
	for i, keeps := range []func(*testing.T) bool{
		kept[int], kept[byte], kept[string], kept[struct{}], kept[struct{ p *int }], kept[[100]int], kept[[0]*int],
	} {
		if !keeps(t) {
			t.Errorf("zero value %d was ignored", i)
		}
	}
	var p pool.Pool[any]
	p.Put((*int)(nil))
	p.Put([]byte{})
	if n := len(drain(&p)); n != 2 {
		t.Errorf("kept %d of two non-nil interfaces", n)
	}
}

func TestReset(t *testing.T) {
	p := pool.Pool[[]byte]{Reset: func(b []byte) ([]byte, bool) {
		if cap(b) == 2 {
			return nil, true
		}
		return b[:0], cap(b) < 10
	}}
	p.Put(make([]byte, 2))
	p.Put(make([]byte, 10))
	p.Put(make([]byte, 5))
	if got := drain(&p); len(got) != 1 || len(got[0]) != 0 || cap(got[0]) != 5 {
		t.Errorf("kept %v, want only the emptied slice of 5", got)
	}
	if st := p.Stats(); st.Puts != 3 || st.Refused != 2 {
		t.Errorf("Stats = %+v, want 2 of 3 refused", st)
	}
}

func TestMaxIdle(t *testing.T) {
	for _, limit := range []int{1, 7, 8, 64, 1000} {
		limited := func() *pool.Pool[*object] { return &pool.Pool[*object]{New: newObject, MaxIdle: limit} }
		coldAndHot(t, limited, func(t *testing.T, p *pool.Pool[*object]) {
			// Each way of emptying the pool must give all of the room back.
			for _, empty := range []func(){func() { drain(p) }, p.Clear, func() { ticktest.Collect(3) }, func() {}} {
				putWatched(p.Put, limit+100)
				if st := p.Stats(); st.Idle != limit {
					t.Fatalf("MaxIdle %d: Stats = %+v", limit, st)
				}
				empty()
			}
		})
	}
}

func TestBatches(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		for _, n := range []int{0, 1, 2, 9, 300, 1000} {
			src := make([]*object, n)
			p.GetMany(src)
			want := map[*object]bool{}
			for _, x := range src {
				want[x] = true
			}
			src = slices.Insert(src, n/2, nil)
			if p.PutMany(src); slices.ContainsFunc(src, func(x *object) bool { return x != nil }) {
				t.Fatalf("PutMany left objects in src of %d", n)
			}
			misses := p.Stats().Misses
			dst := make([]*object, n+3)
			p.GetMany(dst)
			for _, x := range dst {
				delete(want, x)
			}
			if len(want) > 0 || slices.Contains(dst, nil) || p.Stats().Misses != misses+3 {
				t.Fatalf("batch of %d: %d did not come back; Stats = %+v", n, len(want), p.Stats())
			}
		}
	})

	var noNew pool.Pool[int]
	noNew.Put(5)
	dst := []int{1, 2, 3}
	if noNew.GetMany(dst); !slices.Equal(dst, []int{5, 0, 0}) {
		t.Errorf("GetMany without New = %v", dst)
	}
}

func TestPutManyWhenResetPanics(t *testing.T) {
	p := pool.Pool[int]{Reset: func(x int) (int, bool) { return 10 / (x - 3), x != 2 }}
	src := []int{1, 2, 3, 4}
	checkPanics(t, "divide", func() { p.PutMany(src) })
	if idle := drain(&p); !slices.Equal(idle, []int{-5}) || !slices.Equal(src, []int{0, 0, 0, 4}) {
		t.Errorf("pool has %v and src %v; want each object in at most one", idle, src)
	}
}

func TestPrewarmReachesEveryGoroutine(t *testing.T) {
	setProcs(t, 16)
	p := &pool.Pool[*object]{New: newObject, KeepIdle: 500}
	p.Prewarm(500)
	var wg sync.WaitGroup
	for range 500 {
		wg.Go(func() { p.Get() })
	}
	wg.Wait()
	if st := p.Stats(); st != (pool.Stats{Puts: 500, Hits: 500}) {
		t.Errorf("Stats = %+v, want 500 hits", st)
	}
	checkPanics(t, "New", func() { new(pool.Pool[int]).Prewarm(1) })
}

func eachCall(p *pool.Pool[*object]) []func() {
	return []func(){
		func() { p.Get() }, func() { p.GetIdle() }, func() { p.Put(newObject()) }, func() { p.Put(nil) },
		func() { p.GetMany(nil) }, func() { p.PutMany(nil) }, func() { p.Prewarm(0) },
		func() { p.Clear() }, func() { p.Stats() }, func() { p.Local() },
	}
}

func TestBadSettings(t *testing.T) {
	for want, p := range map[string]*pool.Pool[*object]{
		"KeepIdle is negative":    {KeepIdle: -1},
		"MaxIdle is negative":     {MaxIdle: -1},
		"IdleTimeout is negative": {IdleTimeout: -1},
		"KeepIdle (3) is above":   {KeepIdle: 3, MaxIdle: 2},
	} {
		for _, call := range eachCall(p) {
			checkPanics(t, want, call)
		}
	}
}

func TestNilReceiver(t *testing.T) {
	var l *pool.Local[int]
	for _, call := range append(eachCall(nil), func() { l.Get() }, func() { l.Put(1) }, func() { l.Flush() }) {
		checkPanics(t, "nil pointer", call)
	}
}

func TestHooksRunUnpinned(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		var hook func()
		run := func() {
			if h := hook; h != nil {
				hook = nil
				h()
			}
		}
		p.New = func() *object { run(); return newObject() }
		p.Reset = func(x *object) (*object, bool) { run(); return x, true }
		for _, call := range []func(){
			func() { drain(p); p.Get() }, func() { drain(p); p.GetMany(make([]*object, 2)) }, func() { p.Prewarm(2) },
			func() { p.Put(newObject()) }, func() { p.PutMany([]*object{newObject()}) }, func() { p.Local().Put(newObject()) },
		} {
			hook = func() { panic(errors.New("boom")) }
			checkPanics(t, "boom", call)
			for _, hook = range []func(){func() { time.Sleep(time.Microsecond) }, runtime.GC, func() { cycle(p, 3); p.Clear(); p.Stats() }} {
				if call(); hook != nil {
					t.Fatal("the hook did not run")
				}
			}
		}
		cycle(p, 5)
		checkAddsUp(t, p.Stats())
		if n := len(drain(p)); n < 5 {
			t.Errorf("afterwards the pool keeps %d of 5", n)
		}
	})
}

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
