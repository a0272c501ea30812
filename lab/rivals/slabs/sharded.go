package slabs

import (
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/percore/percore/internal/proc"
)

// Sharded spreads goroutines over several Mutex writers by the address of
// their stacks. It gives up order, even within a goroutine, since stacks move.
// As in the published design, it has half as much memory again.
type Sharded struct {
	shards []paddedMutex
}

type paddedMutex struct {
	Mutex
	_ proc.Pad
}

// NewSharded starts a writer to dst with n shards.
func NewSharded(dst io.Writer, cfg Config, n int) *Sharded {
	cfg = cfg.withDefaults()
	cfg.MaxBytes = cfg.MaxBytes * 3 / 2 / n
	shared := &serialWriter{dst: dst}
	w := &Sharded{shards: make([]paddedMutex, n)}
	for i := range w.shards {
		s := &w.shards[i]
		s.start(shared, cfg, &s.mu)
	}
	return w
}

// Write queues p as one record.
func (w *Sharded) Write(p []byte) (int, error) {
	// Stacks are aligned to their size, so any few bits of the address may be
	// the same in all goroutines. Fibonacci hashing uses all of them.
	var local byte
	hash := uint64(uintptr(unsafe.Pointer(&local))>>11) * 0x9e3779b97f4a7c15 >> 32
	return w.shards[hash*uint64(len(w.shards))>>32].Write(p)
}

// Close delivers every accepted record and returns each shard's first error.
func (w *Sharded) Close() error {
	var err error
	for i := range w.shards {
		err = errors.Join(err, w.shards[i].Close())
	}
	return err
}

// A serialWriter keeps the shards' calls to the destination from overlapping.
type serialWriter struct {
	mu  sync.Mutex
	dst io.Writer
}

func (s *serialWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dst.Write(p)
}
