package experiments

import (
	"slices"

	"github.com/bytedance/gopkg/lang/mcache"
	libp2p "github.com/libp2p/go-buffer-pool"
	"github.com/valyala/bytebufferpool"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/lab/measure"
)

// Bytes compares bytepool with the byte pools in wide use.
func Bytes() measure.Experiment {
	return measure.Experiment{
		Name:  "bytes",
		Title: "bytepool against mcache, go-buffer-pool and bytebufferpool",
		About: "Byte slices of mixed sizes from percore, bytedance's mcache, libp2p's go-buffer-pool and valyala's " +
			"bytebufferpool, none of which zeroes them. bytebufferpool has no size classes: it counts sizes, and after " +
			"some 42,000 calls starts to drop the largest buffers. Until then it is cold, and a small request can hold a large slice.",
		Workloads: slices.Concat([]measure.Workload{{
			Name: "get-put", About: "Get, touch and Put 100 to 4,195 bytes, in ascending order",
			Goroutines: []int{2},
			Contenders: sizeStride(1).contenders(),
		}, {
			Name: "scattered", About: "The same sizes in scattered order",
			Goroutines: []int{2},
			Contenders: sizeStride(1567).contenders(),
		}, {
			Name: "hold", About: "Get 4 slices of 1 KiB, touch them and Put them; an operation is one slice",
			Goroutines: []int{2}, Procs: fewAndManyProcs,
			Contenders: []measure.Contender{
				{Name: "mcache", Run: holdMcache},
				{Name: "bytepool", Ours: true, Run: holdBytepool},
			},
		}}, bufferWorkloads(), []measure.Workload{bytesKept()}),
		Claims: []measure.Claim{
			speedGoal("get-put", 2, "bytepool", "mcache", 1.25),
			speedGoalAt(measure.Ref{Workload: "hold", Procs: 2}, "procs=2", "bytepool", "mcache", 1.1),
			speedGoalAt(measure.Ref{Workload: "hold", Procs: 64}, "procs=64", "bytepool", "mcache", 1.1),
			speedGoal("buffer", 2, "bytepool.Buffer", "bytes.Buffer in a sync.Pool", 0.9),
		},
	}
}

// A sizeStride is odd, so that it steps through every size.
type sizeStride int

func (s sizeStride) size(i int) int { return 100 + (i*int(s))&4095 }

func (s sizeStride) contenders() []measure.Contender {
	return []measure.Contender{
		{Name: "mcache", Run: s.mcache},
		{Name: "go-buffer-pool", Run: s.libp2p},
		{Name: "bytebufferpool", Run: s.valyala},
		{Name: "bytepool", Ours: true, Run: s.bytepool},
	}
}

func (s sizeStride) mcache(r *measure.Round) {
	r.Parallel(func(_, n int) {
		for i := range n {
			b := mcache.Malloc(s.size(i))
			b[0]++
			mcache.Free(b)
		}
	})
}

func (s sizeStride) libp2p(r *measure.Round) {
	p := new(libp2p.BufferPool)
	r.Parallel(func(_, n int) {
		for i := range n {
			b := p.Get(s.size(i))
			b[0]++
			p.Put(b)
		}
	})
}

func (s sizeStride) valyala(r *measure.Round) {
	p := new(bytebufferpool.Pool)
	r.Parallel(func(_, n int) {
		for i := range n {
			b := p.Get()
			b.B = slices.Grow(b.B, s.size(i))[:s.size(i)]
			b.B[0]++
			p.Put(b)
		}
	})
}

func (s sizeStride) bytepool(r *measure.Round) {
	p := new(bytepool.Pool)
	r.Parallel(func(_, n int) {
		for i := range n {
			b := p.Get(s.size(i))
			b[0]++
			p.Put(b)
		}
	})
}

const heldSlices, heldSize = 4, 1024

func holdMcache(r *measure.Round) {
	r.Parallel(func(_, n int) {
		var held [heldSlices][]byte
		for ; n > 0; n -= heldSlices {
			for i := range held {
				held[i] = mcache.Malloc(heldSize)
				held[i][0]++
			}
			for i := range held {
				mcache.Free(held[i])
			}
		}
	})
}

func holdBytepool(r *measure.Round) {
	p := new(bytepool.Pool)
	r.Parallel(func(_, n int) {
		var held [heldSlices][]byte
		for ; n > 0; n -= heldSlices {
			for i := range held {
				held[i] = p.Get(heldSize)
				held[i][0]++
			}
			for i := range held {
				p.Put(held[i])
			}
		}
	})
}
