package slabwriter_test

import (
	"io"
	"testing"

	"github.com/percore/percore/slabwriter"
)

func BenchmarkWrite(b *testing.B) {
	dead := writerFunc(func([]byte) (int, error) { return 0, errDisk })
	for _, c := range []struct {
		name string
		dst  io.Writer
		cfg  slabwriter.Config
		size int
	}{
		{"ordered", io.Discard, slabwriter.Config{}, recordSize},
		{"unordered", io.Discard, slabwriter.Config{Unordered: true}, recordSize},
		{"one-byte", io.Discard, slabwriter.Config{}, 1},
		{"longer-than-a-slab", io.Discard, slabwriter.Config{SlabSize: 64 << 10}, 100 << 10},
		{"record-per-call", io.Discard, slabwriter.Config{MaxWrite: 1}, recordSize},
		{"dropping", dead, slabwriter.Config{DropWhenFull: true, RetryFor: 1 << 62, StallTimeout: 1}, recordSize},
	} {
		b.Run(c.name, func(b *testing.B) {
			w, p := open(b, c.dst, c.cfg), make([]byte, c.size)
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					write(b, w, p)
				}
			})
			w.Close()
		})
	}
}

func BenchmarkUrgent(b *testing.B) {
	w, p := open(b, io.Discard, slabwriter.Config{}).Urgent(), record(0)
	b.ReportAllocs()
	for b.Loop() {
		write(b, w, p)
	}
}
