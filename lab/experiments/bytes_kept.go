package experiments

import (
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/bytedance/gopkg/lang/mcache"
	libp2p "github.com/libp2p/go-buffer-pool"
	"github.com/valyala/bytebufferpool"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/lab/measure"
)

const (
	mixInFlight  = 16
	mixRequests  = 2000 // between GC cycles
	mixLargeOnce = 250  // in this many requests
	mixLarge     = 8 << 20
	mixCycles    = 5

	valyalaWarmUp = 100_000 // requests that let bytebufferpool learn their sizes
)

// A byteSource lends n bytes until giveBack is called.
type byteSource func(n int) (b []byte, giveBack func())

func sliceSource(get func(int) []byte, put func([]byte)) byteSource {
	return func(n int) ([]byte, func()) {
		b := get(n)
		return b, func() { put(b) }
	}
}

func valyalaSource() byteSource {
	p := new(bytebufferpool.Pool)
	return func(n int) ([]byte, func()) {
		b := p.Get()
		b.B = slices.Grow(b.B, n)[:n]
		return b.B, func() { p.Put(b) }
	}
}

func bytesKept() measure.Workload {
	return measure.Workload{
		Name: "kept",
		About: "Memory kept after 2,000 requests, 16 at a time, of which 8 are for 8 MiB and the rest for 100 to 4,195 bytes; " +
			"then while only small ones come",
		Procs: []int{1}, FixedProcs: true, FixedGoroutines: true,
		Unit: "after-mix-B", Ops: 1, Rounds: 3, SeriesX: "GC cycles", SeriesY: "kept-B",
		Contenders: []measure.Contender{
			{Name: "mcache", Run: func(r *measure.Round) {
				keptAfterMix(r, sliceSource(func(n int) []byte { return mcache.Malloc(n) }, mcache.Free))
			}},
			{Name: "go-buffer-pool", Run: func(r *measure.Round) {
				p := new(libp2p.BufferPool)
				keptAfterMix(r, sliceSource(p.Get, p.Put))
			}},
			{Name: "bytebufferpool", Run: func(r *measure.Round) {
				source, sizes := valyalaSource(), rand.New(rand.NewPCG(3, 4))
				for range valyalaWarmUp / mixRequests {
					serveMix(source, sizes, false)
				}
				keptAfterMix(r, source)
			}},
			{Name: "bytebufferpool, cold", Run: func(r *measure.Round) { keptAfterMix(r, valyalaSource()) }},
			{Name: "bytepool", Ours: true, Run: func(r *measure.Round) {
				p := new(bytepool.Pool)
				keptAfterMix(r, sliceSource(p.Get, p.Put))
			}},
			{Name: "bytepool, MaxIdleBytes 4 MiB", Ours: true, Run: func(r *measure.Round) {
				p := &bytepool.Pool{MaxIdleBytes: 4 << 20}
				keptAfterMix(r, sliceSource(p.Get, p.Put))
			}},
		},
	}
}

func keptAfterMix(r *measure.Round, source byteSource) {
	defer pauseGC()()
	settleGC()
	base := measure.LiveHeap()
	sizes := rand.New(rand.NewPCG(1, 2))
	for cycle := 1; cycle <= mixCycles; cycle++ {
		runtime.Gosched() // lets the last cycle's finalizers run
		capPerLen := serveMix(source, sizes, cycle == 1)
		kept := max(measure.LiveHeap()-base, 0)
		r.Point(float64(cycle), kept)
		switch cycle {
		case 1:
			r.Report("after-mix-B", kept)
		case mixCycles:
			r.Report("at-end-B", kept)
			r.Report("cap/len", capPerLen)
		}
	}
	runtime.KeepAlive(source)
}

// serveMix returns the capacity that it was lent over the bytes it asked for.
func serveMix(source byteSource, sizes *rand.Rand, withLarge bool) float64 {
	var (
		inFlight    [mixInFlight]func()
		asked, lent float64
	)
	for i := range mixRequests + mixInFlight {
		slot := &inFlight[i%mixInFlight]
		if i >= mixInFlight {
			(*slot)()
		}
		if i >= mixRequests {
			continue
		}
		n := sizeStride(1).size(sizes.Int())
		if withLarge && (i+1)%mixLargeOnce == 0 {
			n = mixLarge
		}
		var b []byte
		b, *slot = source(n)
		asked, lent = asked+float64(n), lent+float64(cap(b))
	}
	return lent / asked
}
