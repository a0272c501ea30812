package slabwriter_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestCloseReportsAFullDeviceAfterAnUrgentWrite(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	synctest.Test(t, func(t *testing.T) {
		for _, w := range []*slabwriter.Writer{open(t, full, slabwriter.Config{}), ownFile(t, full.Name(), slabwriter.Config{})} {
			write(t, w, record(0))
			wantErr(t, <-startWrite(w.Urgent(), record(1)), syscall.ENOSPC)
			wantErr(t, w.Close(), syscall.ENOSPC)
			wantCounts(t, w, 0, 0, 2)
		}
	})
}

// A test's file starts with a hole this long, so that a limit on the size of the
// process's files affects no other.
const holeSize = 1 << 30

// nearlyFullFile returns a file that takes so many more bytes until free is called.
func nearlyFullFile(t *testing.T, room uint64) (path string, free func()) {
	file, err := os.Create(logPath(t))
	wantErr(t, err, nil)
	_, err = file.WriteAt([]byte("\n"), holeSize-1)
	var old syscall.Rlimit
	wantErr(t, errors.Join(err, file.Close(), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old)), nil)
	wantErr(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: holeSize + room, Max: old.Max}), nil)
	free = func() { wantErr(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old), nil) }
	t.Cleanup(free)
	return file.Name(), free
}

func wantAfterHole(t *testing.T, path string, want []byte) {
	t.Helper()
	file, err := os.Open(path)
	wantErr(t, err, nil)
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, holeSize, holeSize))
	wantErr(t, err, nil)
	(&sink{t: t, taken: []string{string(data)}}).want(want)
}

func TestFullDiskLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, free := nearlyFullFile(t, 10*recordSize+50)
		var hooks observer
		w := ownFile(t, path, hooks.watch(slabwriter.Config{}))
		writeRecords(t, w, 0, 10_000)
		advance(2 * time.Second)
		wantErr(t, w.Sync(), syscall.EFBIG)
		free()
		wantErr(t, w.Close(), nil)
		wantAfterHole(t, path, records(0, 10_000))
		wantCounts(t, w, 10_000, 0, 0)
		hooks.wantOneOutage(t, syscall.EFBIG, 1)
	})
}

func TestCutRecordIsFinishedEvenAfterItHasFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, free := nearlyFullFile(t, 50)
		w := ownFile(t, path, tenRecords(slabwriter.Config{DropNotice: notice}))
		writeRecords(t, w, 0, 100)
		advance(time.Minute)
		free()
		wantErr(t, w.Close(), syscall.EFBIG)
		wantAfterHole(t, path, slices.Concat(notice(record(0), 90), records(90, 100)))
	})
}

func TestCutRecordStartsAgainIfTheFileHasChanged(t *testing.T) {
	for _, makeRoom := range []func(path string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
		synctest.Test(t, func(t *testing.T) {
			path, _ := nearlyFullFile(t, recordSize+50)
			w := ownFile(t, path, slabwriter.Config{})
			writeRecords(t, w, 0, 5)
			advance(time.Minute)
			wantErr(t, makeRoom(path), nil)
			wantErr(t, w.Close(), nil)
			wantFile(t, path, records(1, 5))
		})
	}
}

func TestOpenFileDoesNotWaitForAFIFOsReader(t *testing.T) {
	path := logPath(t)
	wantErr(t, syscall.Mkfifo(path, 0o600), nil)
	_, err := slabwriter.OpenFile(path, slabwriter.Config{})
	wantErr(t, err, syscall.ENXIO)

	r, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	wantErr(t, err, nil)
	defer r.Close()
	w := ownFile(t, path, slabwriter.Config{StallTimeout: -1})
	data := readAll(t, r)
	writeRecords(t, w, 0, 5000)
	wantErr(t, w.Close(), nil)
	wantEqual(t, "records", wantInOrder(t, parse(t, <-data))[0], 5000)
}
