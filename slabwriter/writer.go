package slabwriter

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/proc"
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
	alarmed    bool       // OnRecover is owed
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

// Write queues p as one record, and does not keep p. An empty p is no record.
//
// When memory is full, Write waits its turn for room, unless DropWhenFull or
// BlockTimeout makes it shed the record. A shed record is counted, and Write
// still returns len(p) and nil: loggers answer an error by writing to standard
// error, which may be what is stuck. For the same reason a failure of the
// destination is reported by Flush and OnError, never by Write.
//
// A record longer than MaxBytes goes to the destination straight from p, in
// its turn, and Write returns when that call does. With DropWhenFull or
// BlockTimeout it is dropped instead, with [ErrTooLarge].
func (w *Writer) Write(p []byte) (int, error) {
	if uint(len(p)-1) >= w.maxLockFree || w.closed.Load() {
		return w.writeSlow(p, 0)
	}
	// The pin gives this goroutine a commit counter to itself, and keeps the
	// scheduler from putting a half-copied record behind a thousand others.
	id := proc.Pin()
	lane := id & (len(w.queue.lanes) - 1)
	s := w.queue.lanes[lane].Load()
	if s == nil {
		proc.Unpin(id)
		return w.writeSlow(p, lane)
	}
	size, counter := extentOf(p), s.counter(id)
	end := s.reserve(size)
	if !s.holds(end) {
		s.endAt(end - size)
		proc.Unpin(id)
		return w.writeSlow(p, lane)
	}
	s.fill(end-size, p)
	if id < len(s.commits) && !counter.watching(end) {
		counter.own.Add(uint64(size))
		proc.Unpin(id)
		return len(p), nil
	}
	counter.shared.Add(uint64(size))
	crowded := counter.crowded(s.cursor.Load() != uint64(end))
	proc.Unpin(id)
	if crowded {
		backOff()
	}
	return len(p), nil
}

// WriteString is Write for a string, without a conversion's copy.
func (w *Writer) WriteString(s string) (int, error) {
	return w.Write(unsafe.Slice(unsafe.StringData(s), len(s)))
}

func (w *Writer) writeSlow(p []byte, lane int) (int, error) {
	w.lock()
	opened := w.queue.opened
	err := w.accept(p, lane)
	behind := w.queue.opened != opened && w.queue.queued.bytes > w.cfg.MaxBytes/2
	w.unlock()
	if err != nil {
		return 0, err
	}
	if behind {
		// When producers occupy every processor, the output goroutine may be
		// waiting only for a turn. Give it one before the room runs out.
		runtime.Gosched()
	}
	return len(p), nil
}

// accept queues a record or sheds it, as the settings say.
func (w *Writer) accept(p []byte, lane int) error {
	switch {
	case w.closed.Load():
		return ErrClosed
	case len(p) == 0:
		return nil
	case len(p) > w.cfg.MaxBytes:
		return w.acceptOversize(p)
	case w.tryAdd(p, lane):
		return nil
	case w.cfg.DropWhenFull:
		w.drop()
		return nil
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.blocked.push(r)
	if !w.await(r, &w.block, nil) {
		w.drop()
		w.admit()
	}
	return r.err
}

func (w *Writer) acceptOversize(p []byte) error {
	if w.cfg.DropWhenFull || w.cfg.BlockTimeout > 0 {
		w.drop()
		return ErrTooLarge
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.queue.lend(r)
	w.await(r, &forever, nil)
	r.slab.buf = nil
	return r.err
}

// tryAdd queues a record if there is room. Fresh slabs go to those who are
// waiting first, or short records would starve a long one.
func (w *Writer) tryAdd(p []byte, lane int) bool {
	if w.blocked.head != nil {
		return w.queue.append(p, lane)
	}
	return w.queue.add(p, lane)
}

// admit copies in the records of blocked Writes, in order of arrival, while
// there is room. Waking them to do it would let newcomers take the room first.
func (w *Writer) admit() {
	for r := w.blocked.head; r != nil && w.queue.add(r.record, w.queue.lastLane()); r = w.blocked.head {
		if r.op == write {
			r.finish(nil)
		} else {
			r.leave()
			w.requestFlush(r)
		}
	}
}

func (w *Writer) drop() {
	w.stats.Dropped++
	if w.cfg.DropNotice != nil {
		w.gaps.add(w.queue.back())
	}
}

// Urgent returns a writer for records that must not be shed or left in memory.
// Each of its writes is a Write and a [Writer.Flush]. It waits for room in
// every mode, and follows all earlier records even with Unordered.
//
// A write that stalls before it finds room is dropped, and returns 0 and
// [ErrStalled]. One that stalls later returns len(p) and ErrStalled, and its
// record stays queued. A record longer than MaxBytes is dropped, with
// [ErrTooLarge].
func (w *Writer) Urgent() io.Writer { return &w.urgent }

type urgent struct{ w *Writer }

func (u *urgent) Write(p []byte) (int, error) {
	n, err := u.w.writeUrgent(p)
	u.w.hooks.catchUp(nil)
	return n, err
}

func (w *Writer) writeUrgent(p []byte) (int, error) {
	w.lock()
	defer w.unlock()
	if w.closed.Load() {
		return 0, ErrClosed
	}
	if len(p) > w.cfg.MaxBytes {
		w.drop()
		return 0, ErrTooLarge
	}
	r := w.newWaiter(flush, p)
	defer w.recycle(r)
	if len(p) == 0 || w.tryAdd(p, w.queue.lastLane()) {
		w.requestFlush(r)
	} else {
		w.blocked.push(r)
	}
	finished := w.await(r, &w.stall, nil)
	switch accepted := r.record == nil; {
	case accepted && finished:
		return len(p), r.err
	case accepted:
		return len(p), w.stalled(r)
	case finished:
		return 0, r.err
	}
	w.drop()
	w.admit()
	return 0, w.stalled(r)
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
	if o == nil || !o.idle {
		w.mu.Unlock()
		return
	}
	o.idle = false
	w.mu.Unlock()
	o.interrupt()
}

// progress restarts the waits that a stuck destination has used up.
func (w *Writer) progress() {
	w.block.spent, w.stall.spent = false, false
	w.stall.renewedAt = time.Now()
}
