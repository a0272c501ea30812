package slabs

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"sync"
	"time"
)

// slabsPerQueue divides MaxBytes: one slab being filled, one being written,
// and two to ride out a slow call.
const slabsPerQueue = 4

func (c Config) withDefaults() Config {
	return Config{
		SlabSize:      cmp.Or(c.SlabSize, 256<<10),
		MaxBytes:      cmp.Or(c.MaxBytes, 4<<20),
		FlushInterval: cmp.Or(c.FlushInterval, 10*time.Millisecond),
	}
}

// A queue carries slabs from producers to an I/O goroutine and back.
//
// A slab is sent after SlabSize bytes if the destination is idle. If it is
// busy, the slab goes on filling, so a writer that is behind makes fewer and
// larger calls without a second copy.
type queue struct {
	// Guarded by exclusive.
	slab   []byte
	limit  int // len(slab) may reach this without makeRoom; 0 once closed
	closed bool

	// exclusive shuts out every producer, and waits for their copies to end.
	exclusive  sync.Locker
	cfg        Config
	full, free chan []byte
	stop       chan struct{}
	background sync.WaitGroup
	err        error // the I/O goroutine's until background is done
}

func (q *queue) start(dst io.Writer, cfg Config, exclusive sync.Locker) {
	q.exclusive = exclusive
	q.cfg = cfg.withDefaults()
	q.full = make(chan []byte, slabsPerQueue)
	q.free = make(chan []byte, slabsPerQueue)
	q.stop = make(chan struct{})
	for range slabsPerQueue - 1 {
		q.free <- q.newSlab(0)
	}
	q.slab = q.newSlab(0)
	q.background.Go(func() { q.deliver(dst) })
	q.background.Go(q.sendOnTicks)
}

// newSlab returns an empty slab with room for at least n bytes. It writes to
// the memory, so that no Write meets a page fault.
func (q *queue) newSlab(n int) []byte {
	return bytes.Repeat([]byte{1}, max(n, q.cfg.MaxBytes/slabsPerQueue))[:0]
}

func (q *queue) fits(n int) bool { return len(q.slab)+n <= q.limit }

// makeRoom makes n bytes fit, swapping slabs before the record rather than in
// the middle of it. The caller holds exclusive.
func (q *queue) makeRoom(n int) error {
	if q.closed {
		return os.ErrClosed
	}
	idle := len(q.free) == slabsPerQueue-1
	if idle || len(q.slab)+n > cap(q.slab) {
		q.send()
	}
	if n > cap(q.slab) {
		q.slab = q.newSlab(n)
	}
	q.limit = min(len(q.slab)+max(n, q.cfg.SlabSize), cap(q.slab))
	return nil
}

// send swaps the slab for an empty one, waiting for one if it must. The caller
// holds exclusive.
func (q *queue) send() {
	if len(q.slab) == 0 {
		return
	}
	q.full <- q.slab
	q.slab = <-q.free
	q.limit = min(q.cfg.SlabSize, cap(q.slab))
}

func (q *queue) deliver(dst io.Writer) {
	for slab := range q.full {
		if _, err := dst.Write(slab); q.err == nil {
			q.err = err
		}
		q.free <- slab[:0]
	}
}

func (q *queue) sendOnTicks() {
	ticks := time.Tick(q.cfg.FlushInterval)
	for {
		select {
		case <-q.stop:
			return
		case <-ticks:
			q.exclusive.Lock()
			if len(q.full) == 0 { // else it could only wait in line, part-filled
				q.send()
			}
			q.exclusive.Unlock()
		}
	}
}

// Close delivers every accepted record and returns the destination's first error.
func (q *queue) Close() error {
	q.exclusive.Lock()
	if !q.closed {
		q.send()
		q.closed, q.limit = true, 0
		close(q.full)
		close(q.stop)
	}
	q.exclusive.Unlock()
	q.background.Wait()
	return q.err
}
