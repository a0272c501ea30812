// Package slabs holds rival designs of a buffered writer. They share one queue
// of slabs and its I/O goroutine, and differ only in how concurrent Writes
// divide the slab that is being filled.
//
// In all of them a Write is one record, waits when memory is full, and fails
// after Close. Close delivers what is queued and returns the destination's
// first error; nothing is retried.
package slabs

import (
	"io"
	"runtime"
	"time"
)

// Config sizes a writer. The zero Config is tuned for throughput.
type Config struct {
	SlabSize      int           // bytes gathered before an idle destination is called; 0: 256 KiB
	MaxBytes      int           // memory for queued records, all taken at the start; 0: 4 MiB
	FlushInterval time.Duration // how often a part-filled slab is sent; 0: 10 ms
}

// A Design is one way to share a slab.
type Design struct {
	Name    string
	Ordered bool // a Write that returned before another began is delivered first
	Open    func(dst io.Writer, cfg Config) io.WriteCloser
}

// Designs lists every design. The tests and the experiment both run all of it.
var Designs = []Design{
	{"MutexPlainCounter", true, opener(NewMutex)},
	{"MutexAtomicCounter", true, opener(NewAtomicCounter)},
	{"LockFree", true, opener(NewLockFree)},
	{"ReserveThenCopy", true, opener(NewReserve)},
	{"Spinlock", true, opener(NewSpinlock)},
	{"TwoShards", false, shardsOpener(func() int { return 2 })},
	{"FourShards", false, shardsOpener(func() int { return 4 })},
	{"ShardPerProcessor", false, shardsOpener(func() int { return runtime.GOMAXPROCS(0) })},
}

func opener[W io.WriteCloser](open func(io.Writer, Config) W) func(io.Writer, Config) io.WriteCloser {
	return func(dst io.Writer, cfg Config) io.WriteCloser { return open(dst, cfg) }
}

func shardsOpener(count func() int) func(io.Writer, Config) io.WriteCloser {
	return func(dst io.Writer, cfg Config) io.WriteCloser { return NewSharded(dst, cfg, count()) }
}
