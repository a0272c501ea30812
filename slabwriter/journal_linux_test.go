package slabwriter_test

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/percore/percore/slabwriter"
)

func TestJournalIsReservedWhole(t *testing.T) {
	const maxBytes = 1 << 20
	path := journalPath(t)
	open(t, io.Discard, slabwriter.Config{Journal: path, MaxBytes: maxBytes})
	info, err := os.Stat(path)
	wantErr(t, err, nil)
	if reserved := info.Sys().(*syscall.Stat_t).Blocks * 512; reserved < maxBytes {
		t.Errorf("the file has %d bytes of the disk", reserved)
	}
}

func TestNoRoomForTheJournalIsTheConstructorsError(t *testing.T) {
	nearlyFullFile(t, 0) // for the limit that it sets on every file
	for path, want := range map[string][]byte{
		journalPath(t): nil,
		leaveJournal(t, tenFrames(t, slabwriter.Config{}), 3): records(0, 3),
	} {
		_, err := slabwriter.NewWriter(io.Discard, slabwriter.Config{Journal: path, MaxBytes: holeSize})
		wantErr(t, err, syscall.EFBIG)
		if !strings.Contains(err.Error(), path) || sizeOf(t, path) > 8192 {
			t.Errorf("got error %v, and a file of %d bytes", err, sizeOf(t, path))
		}
		wantRecovered(t, path, want, nil)
	}
}

func TestNextRunCompletesARecordThatAFullDiskCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, free := nearlyFullFile(t, 3*recordSize+50)
		cfg := tenFrames(t, slabwriter.Config{})
		w := ownFile(t, path, cfg)
		writeRecords(t, w, 0, 10)
		wantErr(t, w.Close(), syscall.EFBIG)
		wantErr(t, ownFile(t, path, cfg).Close(), syscall.EFBIG)
		free()
		wantErr(t, ownFile(t, path, cfg).Close(), nil)
		wantAfterHole(t, path, records(0, 10))
	})
}
