package bytepool_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/percore/percore/bytepool"
)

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
