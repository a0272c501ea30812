//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/percore/percore/slabwriter"
)

// frameSize is what a record of recordSize takes in a journal.
const frameSize = recordSize + 16

func journalPath(t *testing.T) string { return filepath.Join(t.TempDir(), "journal") }

// tenFrames is a new journal of five slabs of two records each.
func tenFrames(t *testing.T, cfg slabwriter.Config) slabwriter.Config {
	cfg.Journal, cfg.SlabSize, cfg.MaxBytes = journalPath(t), 2*frameSize, 10*frameSize
	return cfg
}

// giveUp stops a Writer without waiting for its destination.
func giveUp(t *testing.T, w *slabwriter.Writer) {
	t.Helper()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	wantErr(t, w.Shutdown(ended), context.Canceled)
}

// leaveJournal returns the path of a journal that holds the records up to end.
func leaveJournal(t *testing.T, cfg slabwriter.Config, end int) string {
	t.Helper()
	cfg.Journal = journalPath(t)
	dst, _ := hung(t)
	w := open(t, dst, cfg)
	writeRecords(t, w, 0, end)
	giveUp(t, w)
	wantCounts(t, w, 0, 0, uint64(end))
	return cfg.Journal
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	wantErr(t, err, nil)
	return content
}

func sizeOf(t *testing.T, path string) int {
	t.Helper()
	info, err := os.Stat(path)
	wantErr(t, err, nil)
	return int(info.Size())
}

func journalWith(t *testing.T, content []byte) string {
	t.Helper()
	path := journalPath(t)
	wantErr(t, os.WriteFile(path, content, 0o600), nil)
	return path
}

// ifItDied returns a copy of a journal whose Writer is at rest, which is what a
// death would leave now.
func ifItDied(t *testing.T, journal string) string { return journalWith(t, contentOf(t, journal)) }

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

// journalUsers open a journal in each way that there is, and then let go of it.
var journalUsers = map[string]func(t *testing.T, journal string) error{
	"NewWriter": func(t *testing.T, journal string) error {
		return closeIfMade(slabwriter.NewWriter(&sink{t: t}, slabwriter.Config{Journal: journal}))
	},
	"Open": func(t *testing.T, journal string) error {
		return closeIfMade(slabwriter.Open((&remote{t: t}).open, slabwriter.Config{Journal: journal}))
	},
	"OpenFile": func(t *testing.T, journal string) error {
		return closeIfMade(slabwriter.OpenFile(logPath(t), patient(slabwriter.Config{Journal: journal})))
	},
	"Recover": func(t *testing.T, journal string) error {
		_, err := slabwriter.Recover(journal, &sink{t: t})
		return err
	},
}

func closeIfMade(w *slabwriter.Writer, err error) error {
	if err != nil {
		return err
	}
	return w.Close()
}
