package slabwriter_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/bubble"
	"github.com/percore/percore/slabwriter"
)

const recordSize = 200

var errDisk = errors.New("disk on fire")

// sized returns a line of the given length that names its source and number,
// and whose filling depends on both.
func sized(source, number, size int) []byte {
	p := fmt.Appendf(make([]byte, 0, size), "%d %d ", source, number)
	p = append(p, bytes.Repeat([]byte{'a' + byte((source+number)%26)}, size-len(p)-1)...)
	return append(p, '\n')
}

func record(number int) []byte { return sized(0, number, recordSize) }

// records returns the records from first up to, and without, end.
func records(first, end int) (all []byte) {
	for i := first; i < end; i++ {
		all = append(all, record(i)...)
	}
	return all
}

type id struct{ source, number int }

// parse fails the test unless data is whole lines made by sized.
func parse(t *testing.T, data []byte) (ids []id) {
	t.Helper()
	for line := range bytes.Lines(data) {
		fields := bytes.SplitN(line, []byte(" "), 3)
		if len(fields) != 3 {
			t.Fatalf("line %d is torn: %.80q", len(ids), line)
		}
		source, _ := strconv.Atoi(string(fields[0]))
		number, _ := strconv.Atoi(string(fields[1]))
		if len(fields[2]) == 0 || !bytes.Equal(line, sized(source, number, len(line))) {
			t.Fatalf("line %d is torn: %.80q", len(ids), line)
		}
		ids = append(ids, id{source, number})
	}
	return ids
}

// wantInOrder checks that each source's numbers run from 0 with none missing.
func wantInOrder(t *testing.T, ids []id) (counts map[int]int) {
	t.Helper()
	counts = map[int]int{}
	for _, r := range ids {
		if r.number != counts[r.source] {
			t.Fatalf("source %d: got record %d, want %d", r.source, r.number, counts[r.source])
		}
		counts[r.source]++
	}
	return counts
}

// A sink is a destination that keeps what it takes. It fails the test if calls
// overlap.
type sink struct {
	t *testing.T
	// Optional. onWrite decides the result of call number n, from 0.
	onWrite         func(n int, p []byte) (int, error)
	onFlush, onSync func() error

	inCall sync.Mutex
	mu     sync.Mutex
	taken  []string // one for each write
	log    []string // the methods called
}

func (s *sink) begin(method string) (end func()) {
	if !s.inCall.TryLock() {
		s.t.Errorf("%s overlaps another call", method)
		s.inCall.Lock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, method)
	return s.inCall.Unlock
}

func (s *sink) Write(p []byte) (n int, err error) {
	defer s.begin("Write")()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.taken = append(s.taken, string(p[:max(0, min(n, len(p)))]))
	}()
	if s.onWrite == nil {
		return len(p), nil
	}
	return s.onWrite(len(s.taken), p)
}

func (s *sink) Flush() error { return s.control("Flush", s.onFlush) }
func (s *sink) Sync() error  { return s.control("Sync", s.onSync) }

func (s *sink) control(method string, hook func() error) error {
	defer s.begin(method)()
	if hook == nil {
		return nil
	}
	return hook()
}

func (s *sink) writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.taken)
}

func (s *sink) methods() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.log, " ")
}

func (s *sink) bytes() []byte { return []byte(strings.Join(s.writes(), "")) }

func (s *sink) want(want []byte) {
	s.t.Helper()
	if got := s.bytes(); !bytes.Equal(got, want) {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		s.t.Fatalf("destination has %d bytes, want %d; from byte %d:\n got %.60q\nwant %.60q",
			len(got), len(want), at, got[at:], want[at:])
	}
}

// hung returns a sink whose writes wait until release, or the end of the test.
func hung(t *testing.T) (dst *sink, release func()) {
	gate := make(chan struct{})
	release = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(release)
	return &sink{t: t, onWrite: func(_ int, p []byte) (int, error) { <-gate; return len(p), nil }}, release
}

// slow returns a sink whose writes take d each.
func slow(t *testing.T, d time.Duration) *sink {
	return &sink{t: t, onWrite: func(_ int, p []byte) (int, error) { time.Sleep(d); return len(p), nil }}
}

// broken returns a sink whose writes fail with errDisk until heal.
func broken(t *testing.T) (dst *sink, heal func()) {
	var healthy atomic.Bool
	return &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
		if healthy.Load() {
			return len(p), nil
		}
		return 0, errDisk
	}}, func() { healthy.Store(true) }
}

// patient lengthens the default StallTimeout outside a bubble, where a busy
// machine or a slow disk can use up five seconds with nothing wrong.
func patient(cfg slabwriter.Config) slabwriter.Config {
	if cfg.StallTimeout == 0 && !bubble.Inside(time.Now()) {
		cfg.StallTimeout = time.Minute
	}
	return cfg
}

// open returns a Writer that is closed at the end of the test.
func open(t testing.TB, dst io.Writer, cfg slabwriter.Config) *slabwriter.Writer {
	t.Helper()
	w, err := slabwriter.NewWriter(dst, patient(cfg))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

// tenRecords is a budget of five slabs of two records each.
func tenRecords(cfg slabwriter.Config) slabwriter.Config {
	cfg.SlabSize, cfg.MaxBytes = 2*recordSize+4, 5*(2*recordSize+4)
	return cfg
}

func write(t testing.TB, w io.Writer, p []byte) {
	if n, err := w.Write(p); n != len(p) || err != nil {
		t.Helper()
		t.Errorf("Write of %d bytes = %d, %v", len(p), n, err)
	}
}

func writeRecords(t *testing.T, w io.Writer, first, end int) {
	t.Helper()
	for i := first; i < end; i++ {
		write(t, w, record(i))
	}
}

func wantErr(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// wantCounts checks a Writer that has nothing queued.
func wantCounts(t *testing.T, w *slabwriter.Writer, written, dropped, failed uint64) {
	t.Helper()
	s := w.Stats()
	if s.Written != written || s.Dropped != dropped || s.Failed != failed ||
		s.Records != written+dropped+failed || s.QueuedBytes != 0 {
		t.Fatalf("got %+v, want %d written, %d dropped, %d failed", s, written, dropped, failed)
	}
}

// wantAllDelivered has several sources write at once, closes w, and checks that dst
// has every record, whole and in its source's order.
func wantAllDelivered(t *testing.T, w *slabwriter.Writer, dst *sink, sources, each int, sizeOf func(number int) int) {
	t.Helper()
	var wg sync.WaitGroup
	for source := range sources {
		wg.Go(func() {
			for i := range each {
				write(t, w, sized(source, i, sizeOf(i)))
			}
		})
	}
	wg.Wait()
	wantErr(t, w.Close(), nil)
	wantInOrder(t, parse(t, dst.bytes()))
	wantCounts(t, w, uint64(sources*each), 0, 0)
}

// wantTakes checks how long f takes by a bubble's clock.
func wantTakes(t *testing.T, want time.Duration, f func()) {
	t.Helper()
	start := time.Now()
	f()
	wantEqual(t, "time taken", time.Since(start), want)
}

// start runs f in a bubble until it blocks or returns.
func start(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func startWrite(w io.Writer, p []byte) <-chan error {
	return start(func() error { _, err := w.Write(p); return err })
}

func wantBlocked(t *testing.T, result <-chan error) {
	t.Helper()
	synctest.Wait()
	if len(result) > 0 {
		t.Fatalf("the call returned %v, want it to wait", <-result)
	}
}

// advance moves a bubble's clock, and lets everything that is due happen.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func notice(dst []byte, records uint64) []byte {
	return fmt.Appendf(dst, "dropped %d\n", records)
}

func setProcs(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// splitNotices returns the records in data, and the sum of its notices.
func splitNotices(data []byte) (kept []byte, noticed uint64) {
	for line := range bytes.Lines(data) {
		var n uint64
		if !bytes.HasPrefix(line, []byte("dropped")) {
			kept = append(kept, line...)
		} else if _, err := fmt.Sscanf(string(line), "dropped %d\n", &n); err == nil {
			noticed += n
		}
	}
	return kept, noticed
}

// cutAt returns a sink that takes so many bytes, and then fails until heal.
func cutAt(t *testing.T, n int) (dst *sink, heal func()) {
	dst, heal = broken(t)
	later := dst.onWrite
	dst.onWrite = func(call int, p []byte) (int, error) {
		if call == 0 {
			return n, errDisk
		}
		return later(call, p)
	}
	return dst, heal
}

// fillUp writes records until a Writer in drop mode sheds one.
func fillUp(t *testing.T, w *slabwriter.Writer) {
	for dropped := w.Stats().Dropped; w.Stats().Dropped == dropped; {
		write(t, w, record(0))
	}
}
