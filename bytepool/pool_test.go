package bytepool_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/tick/ticktest"
)

// warm is enough calls to take a processor from the slow path to the fast one.
const warm = 200

// steady makes reuse certain: there is one processor, and no collection ages anything.
func steady(t *testing.T) {
	procs, percent := runtime.GOMAXPROCS(1), debug.SetGCPercent(-1)
	t.Cleanup(func() {
		runtime.GOMAXPROCS(procs)
		debug.SetGCPercent(percent)
	})
}

func panicOf(f func()) (r any) {
	defer func() { r = recover() }()
	f()
	return nil
}

func fill(b []byte, c byte) {
	for i := range b {
		b[i] = c
	}
}

func holdsOnly(b []byte, c byte) bool { return bytes.Count(b, []byte{c}) == len(b) }

func wantStats(t *testing.T, p *bytepool.Pool, want bytepool.Stats) {
	t.Helper()
	if got := p.Stats(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// edges returns each class boundary up to limit, and limit, plus and minus 1.
func edges(limit int) []int {
	sizes := []int{0, 1, limit - 1, limit, limit + 1}
	for power := 64; power <= limit; power *= 2 {
		for size := power; size < 2*power && size <= limit; size += power / 4 {
			sizes = append(sizes, size-1, size, size+1)
		}
	}
	return sizes
}

func wantShape(t *testing.T, b []byte, n int) {
	t.Helper()
	if b == nil || len(b) != n || cap(b) > max(64, n+n/4) {
		t.Fatalf("Get(%d) has length %d and capacity %d", n, len(b), cap(b))
	}
}

func TestEverySmallSize(t *testing.T) {
	var p bytepool.Pool
	for n := range 10_000 {
		b := p.Get(n)
		wantShape(t, b, n)
		p.Put(b)
	}
}

func TestEdgeSizesAreReusedUpToMaxSize(t *testing.T) {
	for _, maxSize := range []int{0, 1, 10, 63, 64, 65, 79, 80, 1000, 1024, 1025} {
		t.Run(fmt.Sprint(maxSize), func(t *testing.T) {
			steady(t)
			limit := maxSize
			if limit == 0 {
				limit = 16 << 20
			}
			p := bytepool.Pool{MaxSize: maxSize}
			for _, n := range edges(limit) {
				rounds := warm
				if n > 4096 {
					rounds = 1
				}
				b := p.Get(n)
				for range rounds {
					first := &b[:1][0]
					p.Put(b)
					b = p.Get(n)
					wantShape(t, b, n)
					if reused := first == &b[:1][0]; reused != (n <= limit) {
						t.Fatalf("Get(%d): reused is %v", n, reused)
					}
				}
				if n > 1<<20 {
					runtime.GC()
				}
			}
			if st := p.Stats(); st.IdleBytes != 0 || st.Puts != st.Hits+st.Refused {
				t.Errorf("got %+v with nothing idle", st)
			}
		})
	}
}

// Neighbours cut from one array would overlap if any came back longer than it went in.
func TestForeignCapacitiesShareNoByte(t *testing.T) {
	steady(t)
	for _, maxSize := range []int{10, 100, 1000, 4096} {
		p := bytepool.Pool{MaxSize: maxSize}
		const guard = 0xFF
		sizes := append(edges(2048), maxSize-1, maxSize, maxSize+1)
		array := bytes.Repeat([]byte{guard}, 64<<10)
		var guards []*byte
		for _, n := range sizes {
			p.Put(array[: n/2 : n])
			guards, array = append(guards, &array[n]), array[n+1:]
		}
		var held [][]byte
		for i, n := range sizes {
			b := p.Get(n)
			wantShape(t, b, n)
			held = append(held, b[:cap(b)])
			fill(held[i], byte(i))
		}
		for i, b := range held {
			if !holdsOnly(b, byte(i)) || *guards[i] != guard {
				t.Fatalf("MaxSize %d: the slice of %d bytes overlaps another", maxSize, sizes[i])
			}
		}
		if p.Stats().Hits == 0 {
			t.Errorf("MaxSize %d: no foreign slice was reused", maxSize)
		}
	}
}

func TestStats(t *testing.T) {
	steady(t)
	p := bytepool.Pool{MaxSize: 1000}
	p.Put(nil)
	p.Put([]byte{})
	wantStats(t, &p, bytepool.Stats{})
	p.Put(make([]byte, 63))
	p.Put(p.Get(1001))
	wantStats(t, &p, bytepool.Stats{Misses: 1, Puts: 2, Refused: 2})
	p.Put(p.Get(100)[:0])
	p.Put(p.Get(999))
	p.Put(make([]byte, 70))
	wantStats(t, &p, bytepool.Stats{Misses: 3, Puts: 5, Refused: 2, IdleBytes: 112 + 1000 + 64})
	for range warm {
		p.Put(p.Get(97))
	}
	p.Get(0)
	wantStats(t, &p, bytepool.Stats{Hits: warm + 1, Misses: 3, Puts: warm + 5, Refused: 2, IdleBytes: 112 + 1000})
}

func TestZeroCoversTheCapacity(t *testing.T) {
	steady(t)
	p := bytepool.Pool{Zero: true, MaxSize: 1000}
	for _, n := range edges(p.MaxSize) {
		for range warm {
			b := p.Get(n)
			if b = b[:cap(b)]; !holdsOnly(b, 0) {
				t.Fatalf("Get(%d) holds old bytes", n)
			}
			fill(b, 1)
			p.Put(b[:0])
		}
	}
}

func TestMaxIdleBytesCoversAllClasses(t *testing.T) {
	steady(t)
	p := bytepool.Pool{MaxIdleBytes: 4096}
	for _, n := range []int{8192, 2048, 1024, 2048, 1024, 64} {
		p.Put(make([]byte, n))
	}
	wantStats(t, &p, bytepool.Stats{Puts: 6, Refused: 3, IdleBytes: 4096})
	p.Get(1024)
	p.Put(make([]byte, 64))
	wantStats(t, &p, bytepool.Stats{Hits: 1, Puts: 7, Refused: 3, IdleBytes: 3072 + 64})
}

func TestRefusedSlicesTakeNoneOfMaxIdleBytes(t *testing.T) {
	const maxSize, room = 1024, 8
	ticktest.Manual(t)
	p := &bytepool.Pool{MaxSize: maxSize, MaxIdleBytes: room * maxSize}
	for range 1000 { // enough for a processor to be given private places
		p.Put(make([]byte, 1))
	}
	for range room {
		p.Put(make([]byte, maxSize))
	}
	if st := p.Stats(); st.IdleBytes != p.MaxIdleBytes {
		t.Errorf("Stats = %+v, want %d bytes idle", st, p.MaxIdleBytes)
	}
}

func TestSmallTrafficLetsBigSlicesGo(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	var p bytepool.Pool
	before := heap()
	for range 10 {
		p.Put(make([]byte, 16<<20))
	}
	for cycles := 0; heap()-before > 1<<20; cycles++ {
		if cycles == 100 { // three would do, if ticks were never late
			t.Fatalf("still kept: %+v", p.Stats())
		}
		for range warm {
			p.Put(p.Get(1024))
		}
		time.Sleep(time.Millisecond)
	}
	if st := p.Stats(); st.Evicted < 10 || st.IdleBytes > 1<<20 {
		t.Errorf("got %+v", st)
	}
}

func TestBadSizesPanicAsMakeDoes(t *testing.T) {
	sizes := []int{-1, -100, math.MinInt}
	if math.MaxInt > math.MaxInt32 {
		sizes = append(sizes, math.MaxInt/2, math.MaxInt/2+2, math.MaxInt)
	}
	for _, maxSize := range []int{0, math.MaxInt} {
		p := bytepool.Pool{MaxSize: maxSize}
		for _, n := range sizes {
			if _, ok := panicOf(func() { p.Get(n) }).(runtime.Error); !ok {
				t.Errorf("MaxSize %d: Get(%d) did not panic", maxSize, n)
			}
		}
		wantStats(t, &p, bytepool.Stats{})
	}
	if panicOf(func() { bytepool.Default().Fixed(-1) }) == nil {
		t.Error("Fixed(-1) did not panic")
	}
}

func TestBadPoolsPanicAtFirstUse(t *testing.T) {
	for name, use := range map[string]func(*bytepool.Pool){
		"Get":      func(p *bytepool.Pool) { p.Get(1) },
		"Put":      func(p *bytepool.Pool) { p.Put(make([]byte, 64)) },
		"Put nil":  func(p *bytepool.Pool) { p.Put(nil) },
		"Stats":    func(p *bytepool.Pool) { p.Stats() },
		"Fixed":    func(p *bytepool.Pool) { p.Fixed(1) },
		"Pointers": func(p *bytepool.Pool) { p.Pointers() },
		"Buffer":   func(p *bytepool.Pool) { p.NewBuffer().Grow(1) },
	} {
		for cause, p := range map[string]*bytepool.Pool{"MaxSize": {MaxSize: -1}, "MaxIdleBytes": {MaxIdleBytes: -1}, "nil pointer": nil} {
			if r := panicOf(func() { use(p) }); !strings.Contains(fmt.Sprint(r), cause) {
				t.Errorf("%s: recovered %v, want a panic about %s", name, r, cause)
			}
		}
	}
}

func TestAfterAnInt32AndAcrossBubbles(t *testing.T) {
	steady(t)
	s := new(struct {
		_ int32
		p bytepool.Pool
	})
	s.p.MaxIdleBytes = 1 << 20
	use := func(*testing.T) {
		for range warm {
			s.p.Put(s.p.Get(64))
		}
	}
	synctest.Test(t, use)
	use(t)
	synctest.Test(t, use)
	wantStats(t, &s.p, bytepool.Stats{Hits: 3*warm - 1, Misses: 1, Puts: 3 * warm, IdleBytes: 64})
}

func TestPointers(t *testing.T) {
	steady(t)
	var p bytepool.Pool
	pointers := p.Pointers()
	pointers.Put(nil)
	a, b := pointers.Get(100), pointers.Get(100)
	wantShape(t, *a, 100)
	if a == b || &(*a)[0] == &(*b)[0] {
		t.Fatal("two Gets share a header or an array")
	}
	*a = (*a)[:1]
	pointers.Put(a)
	foreign := make([]byte, 64)
	pointers.Put(&foreign)
	wantShape(t, *pointers.Get(110), 110)
	wantStats(t, &p, bytepool.Stats{Hits: 1, Misses: 2, Puts: 2, IdleBytes: 64})
}

func TestWarmUseAllocatesNothing(t *testing.T) {
	if cache.Instrumented {
		t.Skip("the checking builds allocate")
	}
	p := &bytepool.Pool{Zero: true, MaxIdleBytes: 1 << 20}
	fixed, pointers, text := p.Fixed(32<<10), p.Pointers(), strings.Repeat("x", 1000)
	for name, use := range map[string]func(){
		"Default":  func() { bytepool.Put(bytepool.Get(100)) },
		"Pool":     func() { p.Put(p.Get(5000)) },
		"Fixed":    func() { fixed.Put(fixed.Get()) },
		"Pointers": func() { pointers.Put(pointers.Get(5000)) },
		"Buffer": func() {
			b := p.NewBuffer()
			defer b.Release()
			for range 10 {
				_, _ = b.WriteRune('é')
				_, _ = b.WriteString(text)
			}
		},
	} {
		if n := testing.AllocsPerRun(1000, use); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestStressOneOwnerWithinBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	for _, p := range []*bytepool.Pool{{}, {MaxSize: 500, MaxIdleBytes: 8 << 10, Zero: true}} {
		const goroutines, rounds = 8, 10_000
		passed := make(chan []byte, goroutines)
		var wg sync.WaitGroup
		for g := range goroutines {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(uint64(g), 0))
				for i := range rounds {
					b := p.Get(1 + random.IntN(600))
					if b = b[:cap(b)]; p.Zero && !holdsOnly(b, 0) {
						t.Error("a slice holds old bytes")
					}
					fill(b, byte(g+1))
					if i%4 == 0 {
						runtime.Gosched()
					}
					if !holdsOnly(b, byte(g+1)) {
						t.Error("a slice has two owners")
					}
					passed <- b
					p.Put(<-passed)
					if g == 0 && i%2500 == 0 {
						runtime.GC()
					}
				}
			})
		}
		wg.Wait()
		st := p.Stats()
		if st.Hits == 0 || st.Hits+st.Misses != goroutines*rounds || st.Puts != goroutines*rounds {
			t.Errorf("got %+v", st)
		}
		if p.MaxIdleBytes == 0 {
			continue
		}
		var kept int64 // Stats would not show an excess, so take the slices out
		for n := 64; n <= p.MaxSize; n++ {
			for hits := p.Stats().Hits; ; hits++ {
				b := p.Get(n)
				if p.Stats().Hits == hits {
					break
				}
				kept += int64(cap(b))
			}
		}
		if kept > p.MaxIdleBytes {
			t.Errorf("kept %d bytes", kept)
		}
	}
}
