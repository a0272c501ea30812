//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/percore/percore/slabwriter"
)

func journalPath(t *testing.T) string { return filepath.Join(t.TempDir(), "journal") }

// leaveJournal returns the path of a journal that holds the records up to end.
func leaveJournal(t *testing.T, cfg slabwriter.Config, end int) string {
	t.Helper()
	cfg.Journal = journalPath(t)
	dst, _ := hung(t)
	w := open(t, dst, cfg)
	writeRecords(t, w, 0, end)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantErr(t, w.Shutdown(ended), context.Canceled)
	wantCounts(t, w, 0, 0, uint64(end))
	return cfg.Journal
}

// wantRecovered checks what Recover yields, and that it does so only once.
func wantRecovered(t *testing.T, journal string, want []byte, wantError error) {
	t.Helper()
	dst := &sink{t: t}
	n, err := slabwriter.Recover(journal, dst)
	wantErr(t, err, wantError)
	dst.want(want)
	wantEqual(t, "records recovered", n, bytes.Count(want, []byte("\n")))
	n, err = slabwriter.Recover(journal, dst)
	wantErr(t, err, nil)
	wantEqual(t, "records recovered again", n, 0)
}

func TestJournalKeepsOrderAndEndsEmpty(t *testing.T) {
	const sources, each = 8, 5000
	dst, cfg := &sink{t: t}, slabwriter.Config{Journal: journalPath(t), MaxBytes: 256 << 10}
	w := open(t, dst, cfg)
	var wg sync.WaitGroup
	for source := range sources {
		wg.Go(func() {
			for i := range each {
				write(t, w, sized(source, i, 20+i%500))
			}
		})
	}
	wg.Wait()
	wantErr(t, w.Close(), nil)
	wantInOrder(t, parse(t, dst.bytes()))
	wantCounts(t, w, sources*each, 0, 0)
	wantRecovered(t, cfg.Journal, nil, nil)
}

func TestRecoverYieldsWhatCloseGaveUpOn(t *testing.T) {
	wantRecovered(t, leaveJournal(t, slabwriter.Config{}, 5000), records(0, 5000), nil)
}

func TestRecoveredRecordsComeFirstWhateverMaxBytes(t *testing.T) {
	for _, maxBytes := range []int{1000, 100_000, 4 << 20, 8 << 20} {
		dst := &sink{t: t}
		cfg := slabwriter.Config{Journal: leaveJournal(t, slabwriter.Config{}, 5000), MaxBytes: maxBytes}
		w := open(t, dst, cfg)
		writeRecords(t, w, 5000, 6000)
		wantErr(t, w.Flush(), nil)
		dst.want(records(0, 6000))
		wantEqual(t, "Recovered", w.Stats().Recovered, 5000)
		info, err := os.Stat(cfg.Journal)
		wantErr(t, err, nil)
		wantEqual(t, "size of the file", info.Size(), int64(maxBytes+4096))
	}
}
