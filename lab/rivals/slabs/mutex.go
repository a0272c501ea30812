package slabs

import (
	"io"
	"sync"
)

// Mutex copies each record under one mutex, and counts it there with a plain
// integer. It is the design that logf ships.
type Mutex struct {
	mu      sync.Mutex
	records uint64
	queue
}

// NewMutex starts a writer to dst.
func NewMutex(dst io.Writer, cfg Config) *Mutex {
	w := new(Mutex)
	w.start(dst, cfg, &w.mu)
	return w
}

// Write queues p as one record.
func (w *Mutex) Write(p []byte) (int, error) {
	w.mu.Lock()
	if !w.fits(len(p)) {
		if err := w.makeRoom(len(p)); err != nil {
			w.mu.Unlock()
			return 0, err
		}
	}
	w.slab = append(w.slab, p...)
	w.records++
	w.mu.Unlock()
	return len(p), nil
}

// Records returns the number of records accepted.
func (w *Mutex) Records() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.records
}
