//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/slabwriter"
)

func TestJournalHasOneUser(t *testing.T) {
	path := journalPath(t)
	w := open(t, io.Discard, slabwriter.Config{Journal: path})
	wantMode(t, path, 0o600)
	// Each refusal closes a descriptor of the file, which would end an fcntl lock.
	for _, use := range journalUsers {
		wantErr(t, use(t, path), slabwriter.ErrJournalBusy)
	}
	wantErr(t, w.Close(), nil)
	for _, use := range journalUsers {
		wantErr(t, use(t, path), nil)
	}
}

func TestEmptyFileIsAJournal(t *testing.T) {
	for _, use := range journalUsers {
		wantErr(t, use(t, journalWith(t, nil)), nil)
	}
}

func TestWhatIsNoJournalOfOursIsLeftAlone(t *testing.T) {
	sound := contentOf(t, leaveJournal(t, tenFrames(t, slabwriter.Config{}), 3))
	newer := slices.Clone(sound)
	newer[len("percore journal\n")]++
	file := func(content []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, content, 0o600) }
	}
	for name, c := range map[string]struct {
		create func(path string) error
		says   string
	}{
		"link":           {func(path string) error { return os.Symlink(journalWith(t, sound), path) }, "symbolic link"},
		"dangling link":  {func(path string) error { return os.Symlink(journalPath(t), path) }, "symbolic link"},
		"FIFO":           {func(path string) error { return syscall.Mkfifo(path, 0o600) }, "regular file"},
		"directory":      {func(path string) error { return os.Mkdir(path, 0o700) }, "directory"},
		"log":            {file(records(0, 50)), "not a journal"},
		"one byte":       {file([]byte("p")), "not a journal"},
		"zeros":          {file(make([]byte, 8192)), "not a journal"},
		"newer format":   {file(newer), "version 2"},
		"another user's": {func(path string) error { return errors.Join(file(sound)(path), os.Chown(path, os.Geteuid()+1, -1)) }, "another user"},
	} {
		t.Run(name, func(t *testing.T) {
			path := journalPath(t)
			err := c.create(path)
			if errors.Is(err, fs.ErrPermission) {
				t.Skip(err)
			}
			wantErr(t, err, nil)
			content := func() string {
				if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
					return "no file"
				}
				return string(contentOf(t, path))
			}
			before := content()
			for user, use := range journalUsers {
				err := use(t, path)
				if err == nil || !strings.Contains(err.Error(), path+": ") || !strings.Contains(strings.ReplaceAll(err.Error(), path, ""), c.says) {
					t.Errorf("%s: got error %v, want the path and %q", user, err, c.says)
				}
				wantEqual(t, "unchanged by "+user, content() == before, true)
			}
		})
	}
}

func TestConstructorThatFailsFreesTheJournal(t *testing.T) {
	cfg := tenFrames(t, slabwriter.Config{})
	cfg.Journal = leaveJournal(t, cfg, 3)
	_, err := slabwriter.OpenFile(logPath(t)+"/no/directory", cfg)
	wantErr(t, err, fs.ErrNotExist)
	if _, err = slabwriter.OpenFile(cfg.Journal, cfg); err == nil || !strings.Contains(err.Error(), "the log file itself") {
		t.Errorf("got error %v", err)
	}
	wantRecovered(t, cfg.Journal, records(0, 3), nil)
}

func TestLongestRecordFillsAnEmptyJournal(t *testing.T) {
	const maxBytes = 3 << 20
	for _, cfg := range []slabwriter.Config{{}, {DropWhenFull: true}, {Unordered: true, SlabSize: 2 << 20}} {
		dst := &sink{t: t}
		cfg.Journal, cfg.MaxBytes = leaveJournal(t, tenFrames(t, slabwriter.Config{}), 5), maxBytes
		w := open(t, dst, cfg)
		for _, to := range []io.Writer{w, w.Urgent()} {
			n, err := to.Write(make([]byte, maxBytes-15))
			wantErr(t, err, slabwriter.ErrTooLarge)
			wantEqual(t, "bytes taken", n, 0)
			wantErr(t, w.Flush(), nil)
			write(t, to, make([]byte, maxBytes-16))
		}
		wantCounts(t, w, 7, 2, 0)
		wantEqual(t, "size of the file", sizeOf(t, cfg.Journal), maxBytes+4096)
	}
}

// A slab of the shortest records has the most, and must have a number for each.
func TestJournalKeepsOneByteRecordsApart(t *testing.T) {
	const total = 130_000
	dst, _ := hung(t)
	cfg := slabwriter.Config{Journal: journalPath(t), SlabSize: 4 << 20, MaxBytes: 4 << 20}
	w := open(t, dst, cfg)
	want := []byte(strings.Repeat("abcdefg", total))[:total]
	for p := range slices.Chunk(want, 1) {
		write(t, w, p)
	}
	giveUp(t, w)
	got := &sink{t: t}
	n, err := slabwriter.Recover(cfg.Journal, got)
	wantErr(t, err, nil)
	wantEqual(t, "records", n, total)
	got.want(want)
}

func TestJournalsQueueIsNotOnTheHeap(t *testing.T) {
	const maxBytes, total = 16 << 20, 75_000
	cfg, p := slabwriter.Config{Journal: journalPath(t), MaxBytes: maxBytes}, record(0)
	for _, count := range []int{total, 0} { // the second Writer recovers them
		dst, _ := hung(t)
		before := liveHeap()
		w := open(t, dst, cfg)
		for range count {
			write(t, w, p)
		}
		if grown := liveHeap() - before; grown > maxBytes/16 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
		wantEqual(t, "QueuedBytes", w.Stats().QueuedBytes, total*recordSize)
		giveUp(t, w)
	}
}

func TestWarmJournalAllocatesNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector allocates")
	}
	synctest.Test(t, func(t *testing.T) {
		w, p := open(t, io.Discard, slabwriter.Config{Journal: journalPath(t), MaxBytes: 256 << 10}), record(0)
		lap := func() {
			for range 5000 {
				write(t, w, p)
			}
			wantErr(t, w.Flush(), nil)
		}
		lap()
		wantEqual(t, "allocations", testing.AllocsPerRun(20, lap), 0)
	})
}
