package writer_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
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
			"write", "write", "write", "write", "write", "write", "write", "write", "urgent", "flush", "sync", "switch",
		}).Draw(t, "kind"),
		Size:  rapid.OneOf(rapid.IntRange(8, 40), rapid.IntRange(8, 400), rapid.IntRange(8, 3000)).Draw(t, "size"),
		Pause: rapid.SampledFrom([]time.Duration{0, 0, 0, 0, time.Millisecond, 20 * time.Millisecond}).Draw(t, "pause"),
	}
})

func drawConfig(t *rapid.T) slabwriter.Config {
	cfg := slabwriter.Config{
		MaxBytes:     rapid.SampledFrom([]int{100, 700, 2048, 16 << 10}).Draw(t, "MaxBytes"),
		Unordered:    rapid.IntRange(0, 3).Draw(t, "Unordered") == 3,
		MaxWrite:     rapid.SampledFrom([]int{0, 1, 256}).Draw(t, "MaxWrite"),
		RetryFor:     rapid.SampledFrom([]time.Duration{0, -1, 2 * time.Millisecond, time.Hour}).Draw(t, "RetryFor"),
		StallTimeout: rapid.SampledFrom([]time.Duration{0, -1, 10 * time.Millisecond}).Draw(t, "StallTimeout"),
		DropNotice:   func(dst []byte, n uint64) []byte { return fmt.Appendf(dst, "dropped %d\n", n) },
	}
	cfg.SlabSize = rapid.IntRange(0, cfg.MaxBytes).Draw(t, "SlabSize")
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
}

// A run is one Writer's life, and what its callers saw.
type run struct {
	t     *rapid.T
	cfg   slabwriter.Config
	w     *slabwriter.Writer
	clock atomic.Int64

	switching sync.Mutex // never waited for, which a bubble would not see
	sinks     []*faulty  // all made beforehand
	inUse     int        // guarded by switching

	mu       sync.Mutex
	attempts []attempt
	reported bool // a flush has returned an error
	stalled  bool // a call may have been abandoned
}

// Goroutines write, flush and switch while destinations lag, cut, fail and
// panic. Run it with -rapid.seed=0 to try new cases.
func TestStressAgainstFaults(t *testing.T) {
	setDefaultFlag(t, "rapid.seed", "1")
	setDefaultFlag(t, "rapid.checks", "1000")
	rapid.Check(t, func(t *rapid.T) {
		cfg := drawConfig(t)
		programs := rapid.SliceOfN(rapid.SliceOfN(steps, 5, 40), 1, 4).Draw(t, "goroutines")
		scripts := rapid.SliceOfN(rapid.SliceOfN(faults, 0, 30), 1, 3).Draw(t, "destinations")
		rapid.SyncTest(t, func(t *rapid.T) {
			r := &run{t: t, cfg: cfg}
			for _, script := range scripts {
				r.sinks = append(r.sinks, &faulty{script: script})
			}
			var err error
			r.w, err = slabwriter.NewWriter(r.sinks[0], cfg)
			must(t, err)
			var wg sync.WaitGroup
			for _, program := range programs {
				wg.Go(func() {
					for _, s := range program {
						r.do(s)
					}
				})
			}
			wg.Wait()
			r.note(r.w.Close())
			stats := r.w.Stats()
			time.Sleep(time.Hour) // abandoned calls return
			if later := r.w.Stats(); later != stats {
				t.Fatalf("Stats went from %+v to %+v after Close", stats, later)
			}
			r.verify(stats)
		})
	})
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
		r.flushed(func() error { return r.write(r.w.Urgent(), s.Size) })
	case "flush":
		r.flushed(r.w.Flush)
	case "sync":
		r.flushed(r.w.Sync)
	case "switch":
		if r.switching.TryLock() {
			defer r.switching.Unlock()
			if r.inUse+1 < len(r.sinks) {
				r.inUse++
				r.flushed(func() error { return r.w.SetDestination(r.sinks[r.inUse]) })
			}
		}
	}
	if queued := r.w.Stats().QueuedBytes; queued > r.cfg.MaxBytes {
		r.t.Errorf("%d bytes are queued", queued)
	}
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
	r.attempts[number].returned = returned
	r.mu.Unlock()

	plain := to == io.Writer(r.w)
	tooLarge := size > r.cfg.MaxBytes && (!plain || r.cfg.DropWhenFull || r.cfg.BlockTimeout > 0)
	if errors.Is(err, slabwriter.ErrTooLarge) != tooLarge || plain && !tooLarge && (n != size || err != nil) {
		r.t.Errorf("Write of %d bytes = %d, %v", size, n, err)
	}
	return err
}

// flushed checks that a flush that succeeds has settled what came before it.
func (r *run) flushed(flush func() error) {
	before := r.w.Stats()
	err := flush()
	after := r.w.Stats()
	if err == nil && after.Written+after.Failed < before.Records-before.Dropped {
		r.t.Errorf("a flush returned nil, and Stats went only from %+v to %+v", before, after)
	}
	if !errors.Is(err, slabwriter.ErrTooLarge) {
		r.note(err)
	}
}

func (r *run) note(err error) {
	stalled := errors.Is(err, slabwriter.ErrStalled)
	if err != nil && !stalled && !errors.Is(err, errInjected) {
		r.t.Errorf("got an error without its cause: %v", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported = r.reported || err != nil
	r.stalled = r.stalled || stalled
}

func (r *run) verify(stats slabwriter.Stats) {
	var (
		seen                   = map[int]bool{}
		lastBegan              int64
		noticed, calls, failed uint64
		arrivedBytes           uint64
	)
	for i, sink := range r.sinks {
		offers, data := sink.state()
		calls += uint64(len(offers))
		failed += r.verifyCalls(sink, offers, data)
		for line := range bytes.Lines(data) {
			var number int
			if line[len(line)-1] != '\n' {
				break // a cut record may be the last thing that a destination gets
			}
			if _, err := fmt.Sscanf(string(line), "dropped %d\n", &number); err == nil {
				noticed += uint64(number)
				continue
			}
			_, err := fmt.Sscanf(string(line), "%d ", &number)
			switch {
			case err != nil || number >= len(r.attempts) || !bytes.Equal(line, recordOf(number, r.attempts[number].size)):
				r.t.Fatalf("destination %d has a torn record: %q", i, line)
			case seen[number]:
				r.t.Fatalf("record %d arrived twice", number)
			case !r.cfg.Unordered && r.attempts[number].returned < lastBegan:
				r.t.Fatalf("record %d was overtaken by a later Write", number)
			}
			seen[number] = true
			arrivedBytes += uint64(len(line))
			lastBegan = max(lastBegan, r.attempts[number].began)
		}
	}
	arrived := uint64(len(seen))
	for property, holds := range map[string]bool{
		"every Write is a record":          stats.Records == uint64(len(r.attempts)),
		"every record is accounted for":    stats.Records == stats.Written+stats.Dropped+stats.Failed && stats.QueuedBytes == 0,
		"written records arrive":           stats.Written <= arrived && stats.WrittenBytes <= arrivedBytes,
		"dropped records do not":           arrived <= stats.Written+stats.Failed,
		"bytes are counted":                stats.Failed > 0 || stats.WrittenBytes == arrivedBytes,
		"calls are counted":                stats.WriteCalls == calls,
		"errors are counted":               stats.WriteErrors == failed || r.stalled && stats.WriteErrors < failed,
		"a loss is reported":               stats.Failed == 0 || r.reported,
		"only faults lose records":         stats.Failed == 0 || failed > 0 || r.stalled,
		"only a limited wait drops":        stats.Dropped == 0 || r.mayDrop(),
		"notices count every drop":         noticed == stats.Dropped || r.stalled || failed > 0,
		"notices count no drop twice over": noticed <= stats.Dropped || r.stalled,
	} {
		if !holds {
			r.t.Errorf("not true that %s: %+v; %d arrived, %d noticed, %d calls, %d failed calls",
				property, stats, arrived, noticed, calls, failed)
		}
	}
}

func (r *run) mayDrop() bool {
	tooLarge := slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.size > r.cfg.MaxBytes })
	return r.cfg.DropWhenFull || r.cfg.BlockTimeout > 0 || r.stalled || tooLarge
}

// verifyCalls checks the shape of each call, and returns how many failed.
func (r *run) verifyCalls(sink *faulty, calls []call, data []byte) (failed uint64) {
	if sink.overlapped.Load() {
		r.t.Errorf("calls overlapped")
	}
	for i, c := range calls {
		if c.failed {
			failed++
		}
		taken := data[c.at:]
		if i+1 < len(calls) {
			taken = data[c.at:calls[i+1].at]
		}
		switch {
		case !bytes.HasSuffix(c.offered, []byte("\n")):
			r.t.Errorf("a call ends inside a record: %q", c.offered)
		case r.cfg.MaxWrite > 0 && len(c.offered) > r.cfg.MaxWrite && bytes.Count(c.offered, []byte("\n")) > 1:
			r.t.Errorf("a call of several records has %d bytes", len(c.offered))
		case !bytes.HasPrefix(c.offered, taken):
			r.t.Errorf("a call's bytes changed while it ran")
		}
	}
	return failed
}
