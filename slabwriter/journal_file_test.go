//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

// duringCalls runs do, and returns the journal as a death would have left it after
// each write to the log, with nothing of that settled. No producer may be running.
func duringCalls(t *testing.T, log, path string, do func() error) (left [][]byte) {
	t.Helper()
	size := sizeOf(t, log)
	journal.OnStep = func(string) {
		if info, err := os.Stat(log); err == nil && int(info.Size()) > size {
			content, _ := os.ReadFile(path)
			size, left = int(info.Size()), append(left, content)
		}
	}
	defer func() { journal.OnStep = nil }()
	wantErr(t, do(), nil)
	return left
}

// diedInACall returns a log that has the records up to 7, and a journal that has
// those from 2 on as the call in flight.
func diedInACall(t *testing.T) (log string, left []byte) {
	log = logPath(t)
	cfg := slabwriter.Config{Journal: journalPath(t), MaxBytes: 32 << 10, FlushInterval: time.Hour}
	w := ownFile(t, log, cfg)
	writeRecords(t, w, 0, 2)
	wantErr(t, w.Flush(), nil)
	writeRecords(t, w, 2, 7)
	return log, duringCalls(t, log, cfg.Journal, w.Close)[0]
}

// runAgain has a Writer take over a journal, and write record 99.
func runAgain(t *testing.T, log string, left []byte) slabwriter.Stats {
	t.Helper()
	w := ownFile(t, log, slabwriter.Config{Journal: journalWith(t, left), MaxBytes: 32 << 10})
	write(t, w, record(99))
	wantErr(t, w.Close(), nil)
	return w.Stats()
}

func TestOpenFileRepeatsNothingWhereverACallWasCut(t *testing.T) {
	log, left := diedInACall(t)
	for _, arrived := range []int{0, 1, 199, 200, 201, 600, 999, 1000} {
		wantErr(t, os.Truncate(log, int64(2*recordSize+arrived)), nil)
		stats := runAgain(t, log, left)
		wantFile(t, log, slices.Concat(records(0, 7), record(99)))
		wantEqual(t, "Recovered", int(stats.Recovered), 5-arrived/recordSize)
		wantEqual(t, "Written", stats.Written, stats.Recovered+1)
	}
}

func TestCutRecordIsCompletedAfterAnyNumberOfDeaths(t *testing.T) {
	log, left := diedInACall(t)
	for size := 2*recordSize + 30; size < 7*recordSize; size += 70 {
		wantErr(t, os.Truncate(log, int64(size)), nil)
		cfg := slabwriter.Config{Journal: journalWith(t, left), MaxBytes: 32 << 10}
		// It dies in its first call, which the next round cuts.
		left = duringCalls(t, log, cfg.Journal, func() error { return closeIfMade(slabwriter.OpenFile(log, patient(cfg))) })[0]
		wantFile(t, log, records(0, 7))
	}
}

func TestOpenFileLosesNothingIfTheFileHasChanged(t *testing.T) {
	other := bytes.Repeat(sized(1, 0, recordSize), 7)
	for name, c := range map[string]struct {
		change func(log string) error
		want   []byte // before the records that repeat
	}{
		"renamed":   {func(log string) error { return os.Rename(log, log+".1") }, nil},
		"truncated": {func(log string) error { return os.Truncate(log, 0) }, nil},
		"same size": {func(log string) error { return os.WriteFile(log, other, 0o600) }, other},
		"cut line":  {func(log string) error { return os.WriteFile(log, other[:450], 0o600) }, append(other[:450:450], '\n')},
		"a copy": {func(log string) error {
			return errors.Join(os.WriteFile(log+".copy", records(0, 7), 0o600), os.Rename(log+".copy", log))
		}, records(0, 7)},
	} {
		t.Run(name, func(t *testing.T) {
			log, left := diedInACall(t)
			wantErr(t, c.change(log), nil)
			runAgain(t, log, left)
			wantFile(t, log, slices.Concat(c.want, records(2, 7), record(99)))
		})
	}
}

// Equal records must not pass for those that are in the file already.
func TestOpenFileCountsEqualRecords(t *testing.T) {
	log, p := logPath(t), record(0)
	cfg := slabwriter.Config{Journal: journalPath(t), MaxBytes: 32 << 10, FlushInterval: time.Hour, MaxWrite: 2 * recordSize}
	w := ownFile(t, log, cfg)
	for range 5 {
		write(t, w, p)
	}
	left := duringCalls(t, log, cfg.Journal, w.Close)[1]
	wantErr(t, os.Truncate(log, 3*recordSize), nil)
	runAgain(t, log, left)
	wantFile(t, log, append(bytes.Repeat(p, 5), record(99)...))
}

func TestOpenFileRepeatsNothingBehindANotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := logPath(t)
		cfg := slabwriter.Config{Journal: journalPath(t), MaxBytes: 32 << 10, DropNotice: notice}
		w := ownFile(t, log, cfg)
		writeRecords(t, w, 0, 2)
		_, err := w.Write(make([]byte, 1<<20))
		wantErr(t, err, slabwriter.ErrTooLarge)
		writeRecords(t, w, 2, 5)
		left := duringCalls(t, log, cfg.Journal, w.Close)[1]
		whole := slices.Concat(notice(records(0, 2), 1), records(2, 5))
		wantErr(t, os.Truncate(log, int64(len(whole)-recordSize-50)), nil)
		runAgain(t, log, left)
		wantFile(t, log, append(whole, record(99)...))
	})
}

func TestOpenFileRepeatsNothingAfterARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, cfg := logPath(t), slabwriter.Config{Journal: journalPath(t), MaxBytes: 32 << 10}
		w := ownFile(t, log, cfg)
		writeRecords(t, w, 0, 2)
		advance(time.Second)
		wantErr(t, errors.Join(os.Rename(log, log+".1"), os.WriteFile(log, nil, 0o600)), nil)
		writeRecords(t, w, 2, 5)
		runAgain(t, log, duringCalls(t, log, cfg.Journal, w.Close)[0])
		wantFile(t, log, slices.Concat(records(2, 5), record(99)))
	})
}
