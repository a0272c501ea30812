package writer_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/percore/percore/slabwriter"
)

// A step is one thing that a goroutine does.
type step struct {
	Kind  string
	Size  int
	Pause time.Duration
}

var steps = rapid.Custom(func(t *rapid.T) step {
	return step{
		Kind: rapid.SampledFrom([]string{
			"write", "write", "write", "write", "write", "write", "write", "write", "write", "write",
			"urgent", "urgent", "flush", "sync", "reopen", "switch",
		}).Draw(t, "kind"),
		Size:  rapid.OneOf(rapid.IntRange(8, 40), rapid.IntRange(8, 400), rapid.IntRange(8, 3000)).Draw(t, "size"),
		Pause: rapid.SampledFrom([]time.Duration{0, 0, 0, 0, time.Millisecond, 20 * time.Millisecond, 2 * time.Second}).Draw(t, "pause"),
	}
})

// An ending is a Close or Shutdown that comes while the goroutines are still busy.
type ending struct {
	After    time.Duration
	Deadline time.Duration // of a Shutdown; zero for a Close
}

var endings = rapid.Custom(func(t *rapid.T) ending {
	return ending{
		After:    rapid.SampledFrom([]time.Duration{0, time.Millisecond, 40 * time.Millisecond, 2 * time.Second, 7 * time.Second}).Draw(t, "after"),
		Deadline: rapid.SampledFrom([]time.Duration{0, 0, time.Millisecond, 3 * time.Second}).Draw(t, "deadline"),
	}
})

// roomForAll is a MaxBytes that no run fills, even with a slab for each record.
const roomForAll = 128 << 20

func drawConfig(t *rapid.T) slabwriter.Config {
	cfg := slabwriter.Config{
		MaxBytes:      rapid.SampledFrom([]int{100, 700, 2048, 16 << 10, roomForAll}).Draw(t, "MaxBytes"),
		Unordered:     rapid.IntRange(0, 3).Draw(t, "Unordered") == 3,
		MaxWrite:      rapid.SampledFrom([]int{0, 1, 256}).Draw(t, "MaxWrite"),
		RetryFor:      rapid.SampledFrom([]time.Duration{0, 0, 0, -1, 2 * time.Millisecond, time.Hour}).Draw(t, "RetryFor"),
		StallTimeout:  rapid.SampledFrom([]time.Duration{0, -1, 10 * time.Millisecond}).Draw(t, "StallTimeout"),
		UrgentTimeout: rapid.SampledFrom([]time.Duration{0, 0, -1, 3 * time.Millisecond, 2 * time.Second}).Draw(t, "UrgentTimeout"),
		DropNotice:    func(dst []byte, n uint64) []byte { return fmt.Appendf(dst, "dropped %d\n", n) },
	}
	cfg.SlabSize = rapid.IntRange(0, min(cfg.MaxBytes, 16<<10)).Draw(t, "SlabSize")
	switch rapid.IntRange(0, 2).Draw(t, "mode") {
	case 1:
		cfg.DropWhenFull = true
	case 2:
		cfg.BlockTimeout = 5 * time.Millisecond
	}
	return cfg
}

// recordOf returns the one line of this number and size.
func recordOf(number, size int) []byte {
	p := fmt.Appendf(nil, "%d ", number)
	return append(append(p, bytes.Repeat([]byte{'a' + byte(number%26)}, size-len(p)-1)...), '\n')
}

// An attempt is a Write, with the logical times of its start and end.
type attempt struct {
	size            int
	began, returned int64
	refused         bool // with ErrClosed
}

// A run is one Writer's life, and what its callers saw.
type run struct {
	t     *rapid.T
	cfg   slabwriter.Config
	w     *slabwriter.Writer
	clock atomic.Int64

	supplier *supplier // nil unless the Writer starts with an owned destination
	buffered bool      // the sinks are faultyBuffers
	patient  bool      // it ends with a Shutdown that has no deadline
	endings  []ending
	inHooks  []step // each call of OnError or OnRecover takes the next

	switching sync.Mutex // never waited for, which a bubble would not see
	sinks     []*faulty  // all made beforehand; the first is unused if there is a supplier
	inUse     int        // guarded by switching

	mu       sync.Mutex
	attempts []attempt
	reported bool // a flush has returned an error
	stalled  bool // a call may have been abandoned
	calmEnd  bool // nothing failed during the last Close or Shutdown, and no other came first
}

// Goroutines and hooks write, flush, switch and close while destinations lag, cut,
// fail and panic. Run it with -rapid.seed=0 to try new cases.
func TestStressAgainstFaults(t *testing.T) { checkRuns(t, false) }

// The same for a Writer from Open, whose destinations also fail to open, hang
// there, and come back.
func TestStressAgainstOutages(t *testing.T) { checkRuns(t, true) }

func checkRuns(t *testing.T, owned bool) {
	setDefaultFlag(t, "rapid.seed", "1")
	setDefaultFlag(t, "rapid.checks", "1000")
	journal := filepath.Join(t.TempDir(), "journal")
	hasJournals := runtime.GOOS == "linux" || runtime.GOOS == "darwin"
	rapid.Check(t, func(t *rapid.T) {
		r := &run{cfg: drawConfig(t), patient: rapid.Bool().Draw(t, "patient")}
		programs := rapid.SliceOfN(rapid.SliceOfN(steps, 5, 40), 1, 4).Draw(t, "goroutines")
		for _, script := range rapid.SliceOfN(rapid.SliceOfN(faults, 0, 30), 1, 3).Draw(t, "destinations") {
			r.sinks = append(r.sinks, &faulty{script: script})
		}
		if rapid.IntRange(0, 3).Draw(t, "journal") == 3 && hasJournals && r.cfg.MaxBytes < roomForAll {
			r.cfg.Journal = journal
			defer os.Remove(journal)
			// Only with a journal does a record wait for its Flush to count as written.
			r.buffered = rapid.Bool().Draw(t, "buffered")
			for _, sink := range r.sinks {
				sink.flushFails = rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "flushes")
			}
		}
		r.inHooks = rapid.SliceOfN(steps, 0, 8).Draw(t, "hooks")
		if rapid.IntRange(0, 2).Draw(t, "endsEarly") == 2 {
			r.endings = rapid.SliceOfN(endings, 1, 2).Draw(t, "endings")
		}
		if owned {
			r.supplier = &supplier{script: rapid.SliceOfN(openings, 1, 8).Draw(t, "openings")}
			// Without a limit, a bad last record would be tried for ever.
			r.supplier.picky = !r.patient && r.cfg.RetryFor < time.Hour && rapid.Bool().Draw(t, "picky")
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			r.t = t
			r.live(programs)
		})
	})
}

func (r *run) live(programs [][]step) {
	started := make(chan struct{})
	r.cfg.OnError = func(error) { <-started; r.hook() }
	r.cfg.OnRecover = r.hook
	var err error
	if r.supplier != nil {
		r.w, err = slabwriter.Open(r.supplier.open, r.cfg)
	} else {
		r.w, err = slabwriter.NewWriter(r.destination(0), r.cfg)
	}
	must(r.t, err)
	close(started)
	var wg sync.WaitGroup
	for _, e := range r.endings {
		wg.Go(func() { r.end(e) })
	}
	for _, program := range programs {
		wg.Go(func() {
			for _, s := range program {
				r.do(s)
			}
		})
	}
	wg.Wait()
	if r.supplier != nil {
		synctest.Wait() // until the Writer has seen each failure that the supplier has counted
	}
	failures := r.failures()
	if r.patient {
		r.note(r.w.Shutdown(context.Background()), true)
	} else {
		r.note(r.w.Close(), true)
	}
	stats := r.w.Stats()
	r.calmEnd = len(r.endings) == 0 && r.failures() == failures && (r.supplier == nil || !r.supplier.inCall.Load())
	time.Sleep(time.Hour) // abandoned calls return, and hooks end
	synctest.Wait()
	if later := r.w.Stats(); later != stats {
		r.t.Fatalf("Stats went from %+v to %+v after Close", stats, later)
	}
	r.verify(stats)
}

func (r *run) destination(i int) io.Writer {
	if r.buffered {
		return faultyBuffer{r.sinks[i]}
	}
	return r.sinks[i]
}

// failures counts the calls and opens that have failed so far.
func (r *run) failures() uint64 {
	if r.supplier == nil {
		return r.w.Stats().WriteErrors
	}
	return r.w.Stats().WriteErrors + r.supplier.troubles.Load()
}

// hook needs no lock, because hooks run one after another.
func (r *run) hook() {
	if len(r.inHooks) > 0 {
		s := r.inHooks[0]
		r.inHooks = r.inHooks[1:]
		r.do(s)
	}
}

func (r *run) end(e ending) {
	time.Sleep(e.After)
	if e.Deadline == 0 {
		r.note(r.w.Close(), true)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), e.Deadline)
	defer cancel()
	err := r.w.Shutdown(ctx)
	if ctx.Err() != nil {
		err = errors.Join(err, slabwriter.ErrStalled) // it may have abandoned a call
	}
	r.note(err, true)
}

// setDefaultFlag sets a flag unless the command line has.
func setDefaultFlag(t *testing.T, name, value string) {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		must(t, flag.Set(name, value))
	}
}

func (r *run) do(s step) {
	time.Sleep(s.Pause)
	switch s.Kind {
	case "write":
		_ = r.write(r.w, s.Size) // it checks its own result
	case "urgent":
		r.writeUrgent(s.Size)
	case "flush":
		r.note(r.flushed(r.w.Flush), true)
	case "sync":
		r.note(r.flushed(r.w.Sync), true)
	case "reopen":
		if err := r.w.Reopen(); !errors.Is(err, errors.ErrUnsupported) {
			r.note(err, false)
		}
	case "switch":
		if r.switching.TryLock() {
			defer r.switching.Unlock()
			if r.inUse+1 < len(r.sinks) {
				r.inUse++
				r.note(r.flushed(func() error { return r.w.SetDestination(r.destination(r.inUse)) }), true)
			}
		}
	}
	if queued := r.w.Stats().QueuedBytes; queued > r.cfg.MaxBytes {
		r.t.Errorf("%d bytes are queued", queued)
	}
}

func (r *run) writeUrgent(size int) {
	began, limit := time.Now(), r.cfg.UrgentTimeout
	write := func() error { return r.write(r.w.Urgent(), size) }
	var err error
	if limit < 0 {
		err = write()
	} else {
		err = r.flushed(write)
	}
	if took := time.Since(began); limit != 0 && took > max(0, limit) {
		r.t.Errorf("an Urgent write took %v", took)
	}
	if !errors.Is(err, slabwriter.ErrTooLarge) {
		r.note(err, false)
	}
}

// isTooLarge reports whether a record of that size is to get ErrTooLarge.
func (r *run) isTooLarge(size int, urgent bool) bool {
	room, hasJournal := r.cfg.MaxBytes, r.cfg.Journal != ""
	if r.cfg.UrgentTimeout != 0 && !urgent {
		room = room * 7 / 8
	}
	if hasJournal {
		room -= 16
	}
	return size > room && (urgent || hasJournal || r.sheds())
}

func (r *run) write(to io.Writer, size int) error {
	r.mu.Lock()
	number := len(r.attempts)
	r.attempts = append(r.attempts, attempt{size: size, began: r.clock.Add(1)})
	r.mu.Unlock()
	p := recordOf(number, size)
	n, err := to.Write(p)
	returned := r.clock.Add(1)
	clear(p)
	r.mu.Lock()
	refused := n == 0 && errors.Is(err, slabwriter.ErrClosed)
	r.attempts[number].returned, r.attempts[number].refused = returned, refused
	r.mu.Unlock()
	if refused {
		return err
	}

	plain := to == io.Writer(r.w)
	tooLarge := r.isTooLarge(size, !plain)
	if errors.Is(err, slabwriter.ErrTooLarge) != tooLarge || plain && !tooLarge && (n != size || err != nil) {
		r.t.Errorf("Write of %d bytes = %d, %v", size, n, err)
	}
	return err
}

// flushed checks that a flush that succeeds has settled what came before it.
func (r *run) flushed(flush func() error) error {
	before := r.w.Stats()
	err := flush()
	after := r.w.Stats()
	if err == nil && after.Written+after.Failed < before.Records-before.Dropped {
		r.t.Errorf("a flush returned nil, and Stats went only from %+v to %+v", before, after)
	}
	return err
}

// note takes the result of a call. Only some calls count as reporting a loss.
func (r *run) note(err error, reports bool) {
	if errors.Is(err, slabwriter.ErrClosed) {
		return
	}
	stalled := errors.Is(err, slabwriter.ErrStalled)
	if err != nil && !stalled && !errors.Is(err, errInjected) && !errors.Is(err, context.DeadlineExceeded) {
		r.t.Errorf("got an error without its cause: %v", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported = r.reported || reports && err != nil
	r.stalled = r.stalled || stalled
}
