package slabs

import (
	"io"
	"sync"
	"sync/atomic"
)

// AtomicCounter is Mutex with a counter that can be read without the mutex, at
// the price of an atomic addition inside it. That addition waits for the
// copy's stores to drain.
type AtomicCounter struct {
	mu      sync.Mutex
	records atomic.Uint64
	queue
}

// NewAtomicCounter starts a writer to dst.
func NewAtomicCounter(dst io.Writer, cfg Config) *AtomicCounter {
	w := new(AtomicCounter)
	w.start(dst, cfg, &w.mu)
	return w
}

// Write queues p as one record.
func (w *AtomicCounter) Write(p []byte) (int, error) {
	w.mu.Lock()
	if !w.fits(len(p)) {
		if err := w.makeRoom(len(p)); err != nil {
			w.mu.Unlock()
			return 0, err
		}
	}
	w.slab = append(w.slab, p...)
	w.records.Add(1)
	w.mu.Unlock()
	return len(p), nil
}

// Records returns the number of records accepted.
func (w *AtomicCounter) Records() uint64 { return w.records.Load() }
