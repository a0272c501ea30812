package scaling

import (
	"io"
	"sync"
	"time"

	"github.com/percore/percore/internal/spin"
	"github.com/percore/percore/slabwriter"
)

const (
	recordSize = 200
	encoding   = 200 * time.Nanosecond // about what a logger spends on such a record
)

func writerWorkloads() []Workload {
	return []Workload{
		{"mutex-writer", "write a 200-byte record to a buffer behind one mutex, and from there to nowhere", false, 0, 1024, mutexWriter(0)},
		{"writer", "write such a record with slabwriter", true, 0, 1024, writer(0, func(int) slabwriter.Config {
			return slabwriter.Config{}
		})},
		{"writer-dropping", "write one with DropWhenFull", true, 0, 1024, writer(0, func(int) slabwriter.Config {
			return slabwriter.Config{DropWhenFull: true}
		})},
		{"writer-unordered", "write one with Unordered", true, 0, 4096, writer(0, func(int) slabwriter.Config {
			return slabwriter.Config{Unordered: true}
		})},
		{"writer-unordered-large", "the same with slabs of 1 MiB, and a MaxBytes of 4 MiB for each processor", true, 0, 16384, writer(0, func(procs int) slabwriter.Config {
			return slabwriter.Config{Unordered: true, SlabSize: 1 << 20, MaxBytes: procs * 4 << 20}
		})},
		{"mutex-writer-with-work", "do 200 ns of other work, as if to encode a record, and write it behind one mutex", false, 0, 1024, mutexWriter(encoding)},
		{"writer-with-work", "the same with slabwriter", true, 0, 1024, writer(encoding, func(int) slabwriter.Config {
			return slabwriter.Config{}
		})},
	}
}

func mutexWriter(work time.Duration) func(int) Job {
	return func(int) Job {
		w := new(struct {
			sync.Mutex
			used   int
			buffer [256 << 10]byte
		})
		return Job{Stop: nothingToStop, Run: func(_, n int) {
			record := make([]byte, recordSize)
			for range n {
				if work > 0 {
					spin.For(work)
				}
				w.Lock()
				if w.used+len(record) > len(w.buffer) {
					_, _ = io.Discard.Write(w.buffer[:w.used])
					w.used = 0
				}
				w.used += copy(w.buffer[w.used:], record)
				w.Unlock()
			}
		}}
	}
}

func writer(work time.Duration, config func(procs int) slabwriter.Config) func(int) Job {
	return func(procs int) Job {
		w, err := slabwriter.NewWriter(io.Discard, config(procs))
		must(err)
		return Job{Stop: w.Close, Run: func(_, n int) {
			record := make([]byte, recordSize)
			for range n {
				if work > 0 {
					spin.For(work)
				}
				_, _ = w.Write(record) // it fails only after Close
			}
		}}
	}
}
