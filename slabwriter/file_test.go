//go:build unix

package slabwriter_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func logPath(t *testing.T) string { return filepath.Join(t.TempDir(), "log") }

// ownFile returns a Writer from OpenFile that is closed at the end of the test.
func ownFile(t *testing.T, path string, cfg slabwriter.Config) *slabwriter.Writer {
	t.Helper()
	w, err := slabwriter.OpenFile(path, patient(cfg))
	wantErr(t, err, nil)
	t.Cleanup(func() { w.Close() })
	return w
}

func wantFile(t *testing.T, path string, want []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	wantErr(t, err, nil)
	(&sink{t: t, taken: []string{string(data)}}).want(want)
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	wantErr(t, err, nil)
	wantEqual(t, "mode", info.Mode().Perm(), want)
}

func TestOpenFileOpensAtOnce(t *testing.T) {
	path := logPath(t)
	_, err := slabwriter.OpenFile(path, slabwriter.Config{MaxBytes: -1})
	wantEqual(t, "a bad Config is refused", err != nil, true)
	missing := filepath.Join(path, "log")
	_, err = slabwriter.OpenFile(missing, slabwriter.Config{})
	wantErr(t, err, fs.ErrNotExist) // so the bad Config has created nothing
	wantEqual(t, "the error gives the path", strings.Contains(err.Error(), missing), true)
	ownFile(t, path, slabwriter.Config{})
	wantMode(t, path, 0o600)
}

func TestOpenFileStartsOnANewLine(t *testing.T) {
	for before, added := range map[string]string{"": "", "whole\n": "", "whole\ncu": "\n"} {
		synctest.Test(t, func(t *testing.T) {
			path := logPath(t)
			wantErr(t, os.WriteFile(path, []byte(before), 0o600), nil)
			w := ownFile(t, path, slabwriter.Config{})
			wantErr(t, w.Reopen(), nil)
			wantFile(t, path, []byte(before)) // not before there is a record
			write(t, w.Urgent(), []byte("no newline, "))
			wantErr(t, w.Reopen(), nil)
			write(t, w, []byte("and none added"))
			wantErr(t, w.Close(), nil)
			wantFile(t, path, []byte(before+added+"no newline, and none added"))
		})
	}
}

func TestOpenFileFollowsItsPath(t *testing.T) {
	for name, c := range map[string]struct {
		rotate func(path string) error
		before string
		mode   fs.FileMode
	}{
		"renamed":   {func(path string) error { return os.Rename(path, path+".1") }, "", 0o664},
		"removed":   {os.Remove, "", 0o664},
		"truncated": {func(path string) error { return os.Truncate(path, 0) }, "", 0o664},
		"replaced": {func(path string) error {
			return errors.Join(os.Rename(path, path+".1"), os.WriteFile(path, []byte("cu"), 0o600))
		}, "cu\n", 0o600},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := logPath(t)
				w := ownFile(t, path, slabwriter.Config{})
				write(t, w.Urgent(), record(0))
				wantErr(t, errors.Join(os.Chmod(path, 0o664), c.rotate(path)), nil)
				advance(time.Second)
				wantEqual(t, "asleep", w.Asleep(), true)
				writeRecords(t, w, 1, 3)
				wantErr(t, w.Close(), nil)
				wantFile(t, path, append([]byte(c.before), records(1, 3)...))
				wantMode(t, path, c.mode)
			})
		})
	}
}

func TestRotationUnderLoadKeepsEveryRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := logPath(t)
		w := ownFile(t, path, slabwriter.Config{})
		var all []byte
		for i := range 3000 {
			write(t, w, record(i))
			time.Sleep(time.Millisecond)
			switch i % 1000 {
			case 500:
				wantErr(t, os.Rename(path, path+".1"), nil)
			case 999:
				old, err := os.ReadFile(path + ".1")
				wantErr(t, err, nil)
				all = append(all, old...)
			}
		}
		wantErr(t, w.Close(), nil)
		written := wantInOrder(t, parse(t, all))[0]
		wantFile(t, path, records(written, 3000))
	})
}

func TestOpenFileWaitsForItsDirectory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := logPath(t)
		var hooks observer
		w := ownFile(t, path, hooks.watch(slabwriter.Config{}))
		wantErr(t, errors.Join(os.Chmod(path, 0o640), os.RemoveAll(filepath.Dir(path))), nil)
		writeRecords(t, w, 0, 100)
		advance(time.Minute)
		wantErr(t, w.Reopen(), fs.ErrNotExist)
		wantErr(t, os.Mkdir(filepath.Dir(path), 0o700), nil)
		wantErr(t, w.Close(), nil)
		wantFile(t, path, records(0, 100))
		wantMode(t, path, 0o640)
		hooks.wantOneOutage(t, fs.ErrNotExist, 1)
	})
}

func TestOpenFileStaysWhenTheProgramChangesDirectory(t *testing.T) {
	path := logPath(t)
	t.Chdir(filepath.Dir(path))
	w := ownFile(t, "log", slabwriter.Config{StallTimeout: -1})
	t.Chdir(t.TempDir())
	wantErr(t, w.Reopen(), nil)
	write(t, w.Urgent(), record(0))
	wantFile(t, path, record(0))
}

func TestOpenFileReportsNoErrorForADeviceThatCannotSync(t *testing.T) {
	w := ownFile(t, os.DevNull, slabwriter.Config{StallTimeout: -1})
	write(t, w, record(0))
	wantErr(t, errors.Join(w.Sync(), w.Reopen(), w.Close()), nil)
	wantCounts(t, w, 1, 0, 0)
}

func TestWritersOnOneFileAppend(t *testing.T) {
	path := logPath(t)
	cfg := slabwriter.Config{StallTimeout: -1}
	for i, w := range slices.Repeat([]*slabwriter.Writer{ownFile(t, path, cfg), ownFile(t, path, cfg)}, 3) {
		write(t, w.Urgent(), record(i))
	}
	wantFile(t, path, records(0, 6))
}

// With this StallTimeout every open is too late, so each file is closed in the
// background while the next is opened. The race detector checks that they share nothing.
func TestFilesThatOpenTooLateAreOnlyClosed(t *testing.T) {
	path := logPath(t)
	w := ownFile(t, path, slabwriter.Config{StallTimeout: 1, RetryFor: -1, FlushInterval: 1})
	eventually(t, "many opens have failed", func() bool {
		_ = w.Reopen()
		write(t, w, record(0))
		return w.Stats().Failed >= 50
	})
	wantErr(t, w.Shutdown(t.Context()), context.DeadlineExceeded)
	eventually(t, "the last open can create nothing", func() bool { return os.RemoveAll(filepath.Dir(path)) == nil })
}
