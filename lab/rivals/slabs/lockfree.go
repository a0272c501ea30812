package slabs

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// The state word: a seal, the number of copies under way, and the position,
// held as the bytes left before the limit. Whether a record fits then depends
// on the word alone, so a CAS that succeeds on an equal word of a later slab
// (ABA) has still claimed a free place.
const (
	roomMask = 1<<40 - 1
	oneCopy  = 1 << 40
	sealed   = 1 << 63
)

// LockFree claims a record's place with a CAS and reports the copy done with
// an atomic decrement. Only the change of slab takes a mutex.
type LockFree struct {
	state atomic.Uint64
	_     proc.Pad // every Write reads the queue's slab and limit
	queue
	mu sync.Mutex // held while sealed
}

// NewLockFree starts a writer to dst.
func NewLockFree(dst io.Writer, cfg Config) *LockFree {
	w := new(LockFree)
	w.start(dst, cfg, sealer{w})
	return w
}

// Write queues p as one record.
func (w *LockFree) Write(p []byte) (int, error) {
	size := uint64(len(p))
	for {
		state := w.state.Load()
		room := state & roomMask
		if state&sealed != 0 || room < size {
			return w.writeSlow(p)
		}
		if w.state.CompareAndSwap(state, state+oneCopy-size) {
			copy(w.slab[w.limit-int(room):w.limit], p)
			w.state.Add(^uint64(oneCopy - 1))
			return len(p), nil
		}
	}
}

func (w *LockFree) writeSlow(p []byte) (int, error) {
	w.mu.Lock()
	if w.state.Load()&roomMask >= uint64(len(p)) { // another producer made room
		w.mu.Unlock()
		return w.Write(p)
	}
	w.seal()
	defer sealer{w}.Unlock()
	if err := w.makeRoom(len(p)); err != nil {
		return 0, err
	}
	w.slab = append(w.slab, p...)
	return len(p), nil
}

// seal stops new claims, waits for the copies under way, and brings the
// slab's length up to date.
func (w *LockFree) seal() {
	room := w.state.Or(sealed) & roomMask
	for w.state.Load() != sealed|room {
		runtime.Gosched()
	}
	w.slab = w.slab[:w.limit-int(room)]
}

// A sealer is the queue's way to shut producers out.
type sealer struct{ w *LockFree }

func (s sealer) Lock() {
	s.w.mu.Lock()
	s.w.seal()
}

func (s sealer) Unlock() {
	s.w.state.Store(uint64(s.w.limit - len(s.w.slab)))
	s.w.mu.Unlock()
}
