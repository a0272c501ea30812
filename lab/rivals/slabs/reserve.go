package slabs

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// Reserve holds its mutex only to claim a record's place, and copies outside
// it. An atomic count of the copies under way says when a slab is complete.
type Reserve struct {
	gate reserveGate
	queue
}

type reserveGate struct {
	sync.Mutex
	copying atomic.Int32 // rises only under the mutex
}

// Lock shuts out new producers, and waits for those that have a place.
func (g *reserveGate) Lock() {
	g.Mutex.Lock()
	g.awaitCopies()
}

func (g *reserveGate) awaitCopies() {
	for g.copying.Load() != 0 {
		runtime.Gosched()
	}
}

// NewReserve starts a writer to dst.
func NewReserve(dst io.Writer, cfg Config) *Reserve {
	w := new(Reserve)
	w.start(dst, cfg, &w.gate)
	return w
}

// Write queues p as one record.
func (w *Reserve) Write(p []byte) (int, error) {
	w.gate.Mutex.Lock()
	if !w.fits(len(p)) {
		w.gate.awaitCopies()
		if err := w.makeRoom(len(p)); err != nil {
			w.gate.Unlock()
			return 0, err
		}
	}
	start := len(w.slab)
	w.slab = w.slab[:start+len(p)]
	place := w.slab[start:]
	w.gate.copying.Add(1)
	w.gate.Unlock()

	copy(place, p)
	w.gate.copying.Add(-1)
	return len(p), nil
}
