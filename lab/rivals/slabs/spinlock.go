package slabs

import (
	"io"
	"runtime"
	"sync/atomic"
)

// Spinlock is Mutex with a lock that never parks.
type Spinlock struct {
	lock spinlock
	queue
}

// NewSpinlock starts a writer to dst.
func NewSpinlock(dst io.Writer, cfg Config) *Spinlock {
	w := new(Spinlock)
	w.start(dst, cfg, &w.lock)
	return w
}

// Write queues p as one record.
func (w *Spinlock) Write(p []byte) (int, error) {
	w.lock.Lock()
	if !w.fits(len(p)) {
		if err := w.makeRoom(len(p)); err != nil {
			w.lock.Unlock()
			return 0, err
		}
	}
	w.slab = append(w.slab, p...)
	w.lock.Unlock()
	return len(p), nil
}

// A waiter doubles its pauses between these bounds, so that it seldom takes the
// cache line from the holder. Past them it yields: the holder may be preempted
// or waiting for a slab.
const (
	minPauses = 8
	maxPauses = 256
)

type spinlock struct{ held atomic.Bool }

func (l *spinlock) Lock() {
	if !l.held.CompareAndSwap(false, true) {
		l.lockSlow()
	}
}

func (l *spinlock) lockSlow() {
	for pauses := minPauses; l.held.Load() || !l.held.CompareAndSwap(false, true); {
		if pauses > maxPauses {
			runtime.Gosched()
			continue
		}
		for range pauses {
			pause()
		}
		pauses *= 2
	}
}

func (l *spinlock) Unlock() { l.held.Store(false) }
