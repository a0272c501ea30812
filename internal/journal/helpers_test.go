//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/percore/percore/internal/journal"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.ReadFile(path)
	must(t, err)
	return file
}

// A place is a path that a test puts one journal after another at.
type place struct {
	testing.TB
	path string
}

func newPlace(t testing.TB) place { return place{t, filepath.Join(t.TempDir(), "journal")} }

// put makes a file of this user's, which one from git may not be. It overwrites in
// place, because ext4 waits for the disk when a file is emptied and written again.
func (p place) put(content []byte) string {
	p.Helper()
	file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_CREATE, 0o600)
	must(p, err)
	_, err = file.Write(content)
	must(p, errors.Join(err, file.Truncate(int64(len(content))), file.Close()))
	return p.path
}

func (p place) open(content []byte) *journal.Journal {
	p.Helper()
	j, err := journal.Open(p.put(content), journal.Existing)
	must(p, err)
	return j
}

// yields returns the pending records of a journal with that content, and any error.
func (p place) yields(content []byte) ([]string, error) {
	j, err := journal.Open(p.put(content), journal.ReadOnly)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	return pending(j), j.Damage()
}

func pending(j *journal.Journal) (records []string) {
	for _, run := range j.Pending() {
		for record := range j.Records(run) {
			records = append(records, string(record))
		}
	}
	return records
}

func wantRecords(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d records, want %d:\n got %.30q\nwant %.30q", len(got), len(want), got, want)
	}
}

// hole stands for a record whose producer died before it had stored the header.
const hole = "half of a record"

// putSlab stores a slab at an offset, and returns it as a run.
func putSlab(j *journal.Journal, offset int, records ...string) journal.Run {
	run := journal.Run{First: j.OpenSlab(offset, []byte(records[0])), Records: 1, Offset: offset, Bytes: len(records[0])}
	for _, record := range records[1:] {
		if p := []byte(record); record == hole {
			copy(j.Data()[run.End()+journal.FrameOverhead:], p)
		} else {
			j.Put(run.End(), run.First+journal.Number(run.Records), p, j.Checksum(p))
		}
		run.Records, run.Bytes = run.Records+1, run.Bytes+len(record)
	}
	return run
}

// logInfo describes a log file.
type logInfo struct {
	fs.FileInfo
	inode uint32
	size  int
}

func (l logInfo) Size() int64 { return int64(l.size) }
func (l logInfo) Sys() any    { return &syscall.Stat_t{Ino: uint64(l.inode)} }
