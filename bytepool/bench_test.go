package bytepool_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"sync"
	"testing"

	"github.com/percore/percore/bytepool"
)

// Each benchmark has a twin that does the same with a sync.Pool, so
// `benchstat -col /pool` sets them side by side. The lab has the other byte pools.

func sideBySide(b *testing.B, theirs, ours func(*testing.PB)) {
	b.Run("pool=sync", func(b *testing.B) { b.ReportAllocs(); b.RunParallel(theirs) })
	b.Run("pool=percore", func(b *testing.B) { b.ReportAllocs(); b.RunParallel(ours) })
}

// An operation Gets some slices and then Puts them. The sync.Pool serves one size,
// so it is spared the search for a class.
func BenchmarkGetPut(b *testing.B) {
	const size, most = 1024, 4
	for _, n := range []int{1, most} {
		b.Run(fmt.Sprint("slices=", n), func(b *testing.B) {
			theirs := sync.Pool{New: func() any { return new(make([]byte, size)) }}
			var ours bytepool.Pool
			sideBySide(b, func(pb *testing.PB) {
				for held := make([]*[]byte, n, most); pb.Next(); {
					for i := range held {
						held[i] = theirs.Get().(*[]byte)
						(*held[i])[0]++
					}
					for _, s := range held {
						theirs.Put(s)
					}
				}
			}, func(pb *testing.PB) {
				for held := make([][]byte, n, most); pb.Next(); {
					for i := range held {
						held[i] = ours.Get(size)
						held[i][0]++
					}
					for _, s := range held {
						ours.Put(s)
					}
				}
			})
		})
	}
}

func newBytesBuffer() any { return new(bytes.Buffer) }

// An operation fills a buffer in pieces of 64 bytes.
func BenchmarkBuffer(b *testing.B) {
	piece := zeros[:64]
	for _, size := range []int{256, 4 << 10, 64 << 10} {
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			theirs, ours := &sync.Pool{New: newBytesBuffer}, new(bytepool.Pool)
			sideBySide(b, func(pb *testing.PB) {
				for pb.Next() {
					buf := theirs.Get().(*bytes.Buffer)
					for range size / len(piece) {
						buf.Write(piece)
					}
					buf.Reset()
					theirs.Put(buf)
				}
			}, func(pb *testing.PB) {
				for pb.Next() {
					buf := ours.NewBuffer()
					for range size / len(piece) {
						_, _ = buf.Write(piece)
					}
					buf.Release()
				}
			})
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	src := zeros[:3000]
	theirs, ours := &sync.Pool{New: newBytesBuffer}, new(bytepool.Pool)
	sideBySide(b, func(pb *testing.PB) {
		for pb.Next() {
			buf := theirs.Get().(*bytes.Buffer)
			buf.Write(base64.StdEncoding.AppendEncode(buf.AvailableBuffer(), src))
			buf.Reset()
			theirs.Put(buf)
		}
	}, func(pb *testing.PB) {
		for pb.Next() {
			buf := ours.NewBuffer()
			_, _ = buf.Write(base64.StdEncoding.AppendEncode(buf.AvailableBuffer(), src))
			buf.Release()
		}
	})
}
