package slabwriter

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/internal/spin"
)

var (
	// ErrClosed means that the Writer is closed, and took nothing.
	ErrClosed = errors.New("slabwriter: writer is closed")
	// ErrStalled means that the destination made no progress for StallTimeout, or
	// that an Urgent write ran out of UrgentTimeout.
	ErrStalled = errors.New("slabwriter: destination is stalled")
	// ErrTooLarge means that a record longer than MaxBytes was dropped.
	ErrTooLarge = errors.New("slabwriter: record is longer than MaxBytes")

	errNilDestination = errors.New("slabwriter: dst is nil")
)

// The terms of this package:
//
//	producer  a goroutine in Write
//	slab      a block of records that producers fill together (slab.go)
//	lane      where producers find the open slab; an ordered Writer has one (queue.go)
//	sealed    said of a slab that takes no more records
//	complete  said of a sealed slab whose records have all been copied in
//	output    the goroutine that calls the destination (output.go)
//	batch     the records of one such call (batch.go)
//	round     one Flush, Sync and Close of the destination, for all who wait (round.go)
//	owned     said of a destination from Open or OpenFile (source.go)
//	lender    a Write whose record is too long to copy, and is queued in place
//	settled   said of a record that has been written or has failed
//	reached   said of a flush whose records are all settled
//	shed      said of a record that is dropped for lack of room (admission.go)
//	gap       a place in the output where records are missing; DropNotice's text for it
//	          is a notice (notices.go)

// A Writer queues records and writes them to a destination in the background.
// It is safe for concurrent use. It has a goroutine until it is closed.
//
// A Writer made in a [testing/synctest] bubble works there. Like a channel, it
// must not cross the bubble's edge.
type Writer struct {
	cfg           Config
	retryForIsSet bool // by the user; cfg cannot tell, since it has the default filled in
	urgent        urgent
	longestRecord int // of the ordinary ones that can be queued

	// What the fast path reads.
	maxLockFree      uint        // the longest record that it takes; 0 with a journal
	maxLockFreeFrame uint        // the same for the fast path of a Writer with a journal
	closed           atomic.Bool // set under mu; no new records
	behind           atomic.Bool // set under mu; producers that never wait should yield
	shedding         shedding
	queue            queue // starts with what the fast path reads, then a pad

	hooks hooks

	mu  sync.Mutex
	out *output // nil once the Writer has stopped

	blocked       waitList // Writes that wait for room
	blockedUrgent waitList // Urgent writes that do, if they have a reserve
	flushes       waitList // calls that wait for output
	reopens       waitList // Reopens that wait for the next destination to open
	spare         waitList
	unattended    waiter // the flush of Urgent writes that have not waited for it

	block      waitLimit // for room
	stall      waitLimit // for output
	urgentLate position  // the back of the queue when UrgentTimeout last ran out

	gaps     gaps
	lost     *lossError // why records failed, until a flush has said so
	unsynced error      // why a destination could not be synced, until a Sync has said so
	stats    Stats      // without the records in the queue
}

// NewWriter returns a Writer that delivers records to dst. Its error names the
// setting that is wrong, or says why the Journal cannot be used.
//
// If dst has a Flush method, with an error result or none, or a Sync method,
// [Writer.Flush] and [Writer.Sync] call them. Sync reaches the disk only through
// a dst that has one, which a bufio or gzip Writer does not.
//
// For a tee, give each sink a Writer of its own, or one that fails takes the
// others with it. If dst is standard output or error, a broken pipe there kills
// the program unless it ignores SIGPIPE; see [os/signal].
func NewWriter(dst io.Writer, cfg Config) (*Writer, error) {
	if dst == nil {
		return nil, errNilDestination
	}
	w, err := newWriter(cfg)
	if err != nil {
		return nil, err
	}
	first := newDestination(dst)
	w.lock()
	defer w.unlock()
	if err := w.openJournal(); err != nil {
		return nil, err
	}
	w.startOutput(first, nil)
	return w, nil
}

// newWriter returns a Writer that has no output yet.
func newWriter(cfg Config) (*Writer, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	procs := runtime.GOMAXPROCS(0)
	w := &Writer{retryForIsSet: cfg.RetryFor != 0}
	smallSlab := cfg.setDefaults(procs)
	w.cfg, w.urgent.w = cfg, w
	w.hooks = hooks{onError: cfg.OnError, onRecover: cfg.OnRecover}
	w.queue = queue{
		lanes:      newLanes(cfg.lanes(procs)),
		smallSlab:  smallSlab,
		largeSlab:  cfg.SlabSize,
		reserve:    cfg.reserve(),
		procs:      procs,
		hasNotices: cfg.DropNotice != nil,
		memory:     memory{budget: cfg.MaxBytes},
	}
	if cfg.Journal != "" {
		w.queue.overhead = journal.FrameOverhead
	}
	w.longestRecord = w.queue.longestRecord(false)
	if w.maxLockFree = uint(min(cfg.SlabSize, maxLockFreeRecord, w.longestRecord)); cfg.Journal != "" {
		w.maxLockFree, w.maxLockFreeFrame = 0, w.maxLockFree
	}
	w.blocked.timed, w.blockedUrgent.timed = true, true
	w.block = waitLimit{limit: cfg.BlockTimeout}
	w.stall = waitLimit{limit: cfg.StallTimeout, sliced: true}
	if cfg.sheds() {
		w.shedding.counters = make([]shedCounter, powerOfTwoFor(procs, maxShedCounters))
		w.shedding.dropped = w.countDropped
		w.shedding.sharesCores = procs > runtime.NumCPU()
	}
	return w, nil
}

func (w *Writer) lock() { spin.Lock(&w.mu) }

// unlock releases the mutex, and has a sleeping output look at what has changed.
func (w *Writer) unlock() {
	o := w.out
	if o == nil || o.phase != asleep {
		w.mu.Unlock()
		return
	}
	o.phase = working
	w.mu.Unlock()
	o.interrupt()
}

// progress notes that the destination is not stuck. New callers wait again, and
// StallTimeout starts over for those who are waiting. Their BlockTimeout does not.
func (w *Writer) progress() {
	w.block.ranOut, w.stall.ranOut = false, false
	w.stall.renewedAt = time.Now()
	w.renewYields()
	if !w.cfg.DropWhenFull {
		w.shedding.stop() // Writes wait for BlockTimeout again before they shed
	}
}
