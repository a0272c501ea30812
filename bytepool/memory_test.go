package bytepool_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/tick/ticktest"
)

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
	ticktest.Manual(t)
	heap := func() int64 {
		var m runtime.MemStats
		ticktest.Collect(1)
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	var p bytepool.Pool
	before := heap()
	for range 10 {
		p.Put(make([]byte, 16<<20))
	}
	for cycles := 1; heap()-before > 1<<20; cycles++ {
		if cycles == 4 { // three ticks evict them, and the next collection frees them
			t.Fatalf("still kept: %+v", p.Stats())
		}
		for range warm {
			p.Put(p.Get(1024))
		}
	}
	if st := p.Stats(); st.Evicted < 10 || st.IdleBytes > 1<<20 {
		t.Errorf("got %+v", st)
	}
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
