package experiments

import (
	"bytes"
	"encoding/base64"
	"sync"

	"github.com/valyala/bytebufferpool"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/lab/measure"
)

func bufferWorkloads() []measure.Workload {
	fill := func(name, about string, pieces pieceCount) measure.Workload {
		return measure.Workload{
			Name: name, About: about, Goroutines: []int{2},
			Contenders: []measure.Contender{
				{Name: "bytes.Buffer in a sync.Pool", Run: pieces.bytesBuffer},
				{Name: "bytebufferpool", Run: pieces.valyala},
				{Name: "bytepool.Buffer", Ours: true, Run: pieces.bytepool},
			},
		}
	}
	return []measure.Workload{
		fill("buffer", "Take a buffer, write 4 KiB to it in 64 pieces, and give it back", 64),
		fill("buffer-short", "The same with 256 bytes in 4 pieces", 4),
		fill("buffer-long", "The same with 64 KiB in 1,024 pieces", 1024),
		{
			Name: "append", About: "Take a buffer, append the base64 of 3,000 bytes through AvailableBuffer, and give it back",
			Goroutines: []int{2},
			Contenders: []measure.Contender{
				{Name: "bytes.Buffer in a sync.Pool", Run: appendBytesBuffer},
				{Name: "bytepool.Buffer", Ours: true, Run: appendBytepool},
			},
		},
	}
}

// A pieceCount is the number of times that bufferPiece is written to each buffer.
type pieceCount int

var bufferPiece, appendSource = make([]byte, 64), make([]byte, 3000)

func newBytesBuffers() *sync.Pool { return &sync.Pool{New: func() any { return new(bytes.Buffer) }} }

func (pieces pieceCount) bytesBuffer(r *measure.Round) {
	p := newBytesBuffers()
	r.Parallel(func(_, n int) {
		for range n {
			b := p.Get().(*bytes.Buffer)
			for range pieces {
				b.Write(bufferPiece)
			}
			b.Reset()
			p.Put(b)
		}
	})
}

func (pieces pieceCount) valyala(r *measure.Round) {
	p := new(bytebufferpool.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			b := p.Get()
			for range pieces {
				_, _ = b.Write(bufferPiece) // cannot fail
			}
			p.Put(b)
		}
	})
}

func (pieces pieceCount) bytepool(r *measure.Round) {
	p := new(bytepool.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			b := p.NewBuffer()
			for range pieces {
				_, _ = b.Write(bufferPiece) // cannot fail
			}
			b.Release()
		}
	})
}

func appendBytesBuffer(r *measure.Round) {
	p := newBytesBuffers()
	r.Parallel(func(_, n int) {
		for range n {
			b := p.Get().(*bytes.Buffer)
			b.Write(base64.StdEncoding.AppendEncode(b.AvailableBuffer(), appendSource))
			b.Reset()
			p.Put(b)
		}
	})
}

func appendBytepool(r *measure.Round) {
	p := new(bytepool.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			b := p.NewBuffer()
			_, _ = b.Write(base64.StdEncoding.AppendEncode(b.AvailableBuffer(), appendSource)) // cannot fail
			b.Release()
		}
	})
}
