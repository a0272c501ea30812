package pool_test

import (
	"runtime"
	"slices"
	"testing"
	"unsafe"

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
