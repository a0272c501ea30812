package slabwriter

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var (
	// ErrClosed means that the Writer is closed, and took nothing.
	ErrClosed = errors.New("slabwriter: writer is closed")
	// ErrStalled means that the destination made no progress for StallTimeout.
	ErrStalled = errors.New("slabwriter: destination is stalled")
	// ErrTooLarge means that a record longer than MaxBytes was dropped.
	ErrTooLarge = errors.New("slabwriter: record is longer than MaxBytes")

	errNilDestination = errors.New("slabwriter: dst is nil")
)

// lockSpins is how often a producer tries the mutex before it parks on it: a
// few microseconds, which is longer than a change of slab takes.
const lockSpins = 2000

// A Writer queues records and writes them to a destination in the background.
// It is safe for concurrent use. It has a goroutine until it is closed.
//
// A Writer made in a [testing/synctest] bubble works there. Like a channel, it
// must not cross the bubble's edge.
type Writer struct {
	cfg         Config
	urgent      urgent
	maxLockFree uint        // the longest record that the fast path takes
	closed      atomic.Bool // set under mu; no new records

	queue queue // starts with what the fast path reads, then a pad
	hooks hooks

	mu         sync.Mutex
	out        *output  // nil once the Writer has stopped
	blocked    waitList // Writes that wait for room
	flushes    waitList // calls that wait for output
	spare      waitList
	block      patience // for room
	stall      patience // for output
	gaps       gaps
	unreported uint64     // drops that output has passed without a notice
	lost       *lossError // why records failed, until a flush has said so
	stats      Stats      // without the records in the queue
}

// NewWriter returns a Writer that delivers records to dst. Its error names the
// setting that is wrong.
//
// If dst has a Flush method, with an error result or none, or a Sync method,
// [Writer.Flush] and [Writer.Sync] call them.
func NewWriter(dst io.Writer, cfg Config) (*Writer, error) {
	if dst == nil {
		return nil, errNilDestination
	}
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	procs := runtime.GOMAXPROCS(0)
	firstSlabSize := cfg.setDefaults(procs)
	w := &Writer{
		cfg:         cfg,
		maxLockFree: uint(min(cfg.SlabSize, maxLockFreeRecord)),
		hooks:       hooks{onError: cfg.OnError, onRecover: cfg.OnRecover},
		queue: queue{
			lanes:        newLanes(cfg.lanes(procs)),
			slabSize:     firstSlabSize,
			fullSlabSize: cfg.SlabSize,
			maxBytes:     cfg.MaxBytes,
			procs:        procs,
		},
		block: patience{limit: cfg.BlockTimeout},
		stall: patience{limit: cfg.StallTimeout},
	}
	w.urgent.w = w
	w.startOutput(newDestination(dst, cfg.MaxWrite))
	return w, nil
}

// lock takes the mutex. Left to itself, sync.Mutex parks at once whenever
// other goroutines are ready to run.
func (w *Writer) lock() {
	for range lockSpins {
		if w.mu.TryLock() {
			return
		}
	}
	w.mu.Lock()
}

// unlock releases the mutex, and has idle output look at what has changed.
func (w *Writer) unlock() {
	o := w.out
	if o == nil || o.phase != idle {
		w.mu.Unlock()
		return
	}
	o.phase = working
	w.mu.Unlock()
	o.interrupt()
}

// progress restarts the waits that a stuck destination has used up.
func (w *Writer) progress() {
	w.block.spent, w.stall.spent = false, false
	w.stall.renewedAt = time.Now()
}
