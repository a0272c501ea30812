package experiments

import (
	"bytes"
	"slices"
	"sync"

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
		Workloads: []measure.Workload{{
			Name: "get-put", About: "Get, touch and Put 100 to 4,195 bytes, in ascending order",
			Goroutines: []int{2},
			Contenders: sizeStride(1).contenders(),
		}, {
			Name: "scattered", About: "The same sizes in scattered order",
			Goroutines: []int{2},
			Contenders: sizeStride(1567).contenders(),
		}, {
			Name: "buffer", About: "Take a buffer, write 4 KiB to it in 64 pieces, and give it back",
			Goroutines: []int{2},
			Contenders: []measure.Contender{
				{Name: "bytes.Buffer in a sync.Pool", Run: fillBytesBuffer},
				{Name: "bytebufferpool", Run: fillByteBufferPool},
				{Name: "bytepool.Buffer", Ours: true, Run: fillBytepoolBuffer},
			},
		}, bytesKept()},
		Claims: []measure.Claim{speedGoal("get-put", 2, "bytepool", "mcache", 1.25)},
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

const bufferPieces = 64

var bufferPiece = make([]byte, 64)

func fillBytesBuffer(r *measure.Round) {
	p := &sync.Pool{New: func() any { return new(bytes.Buffer) }}
	r.Parallel(func(_, n int) {
		for range n {
			b := p.Get().(*bytes.Buffer)
			for range bufferPieces {
				b.Write(bufferPiece)
			}
			b.Reset()
			p.Put(b)
		}
	})
}

func fillByteBufferPool(r *measure.Round) {
	p := new(bytebufferpool.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			b := p.Get()
			for range bufferPieces {
				_, _ = b.Write(bufferPiece) // cannot fail
			}
			p.Put(b)
		}
	})
}

func fillBytepoolBuffer(r *measure.Round) {
	p := new(bytepool.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			b := p.NewBuffer()
			for range bufferPieces {
				_, _ = b.Write(bufferPiece) // cannot fail
			}
			b.Release()
		}
	})
}
