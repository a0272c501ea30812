package slablog_test

import (
	"bytes"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// stderrOf returns what f writes to standard error.
func stderrOf(t *testing.T, f func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	defer file.Close()
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = file
	f()
	text, err := os.ReadFile(file.Name())
	must(t, err)
	return string(text)
}

func TestLastErrorAfterClose(t *testing.T) {
	w := newWriter(t, io.Discard, slabwriter.Config{})
	h := slablog.NewTextHandler(w, timeless())
	got := stderrOf(t, func() {
		slog.New(h).Error("delivered")
		must(t, w.Close())
		slog.New(h).Warn("not urgent")
		slog.New(h).With("a", 1).Error("by slog")
		slablog.NewLogger(h).Warn(t.Context(), "not urgent")
		slablog.NewLogger(h).Error(t.Context(), "by Logger")
		if err := h.Handle(t.Context(), slog.Record{Level: slog.LevelError}); !errors.Is(err, slabwriter.ErrClosed) {
			t.Errorf("Handle returned %v", err)
		}
	})
	sameLines(t, "stderr", got, `level=ERROR msg="by slog" a=1
level=ERROR msg="by Logger"
level=ERROR msg=""
`)
}

// log.Fatal exits as soon as its line is written.
func TestPackageLogAtErrorLevelIsFlushed(t *testing.T) {
	defer log.SetFlags(log.Flags())
	defer log.SetOutput(log.Writer())
	defer slog.SetDefault(slog.Default())
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))

	var out bytes.Buffer
	w := newWriter(t, &out, slabwriter.Config{FlushInterval: time.Hour})
	slog.SetDefault(slog.New(slablog.NewTextHandler(w, timeless())))
	log.Print("goodbye")
	sameLines(t, "output", out.String(), "level=ERROR msg=goodbye\n")
}

// The destination's ErrClosed is not the Writer's refusal.
func TestClosedDestinationIsNotAClosedWriter(t *testing.T) {
	inner := newWriter(t, io.Discard, slabwriter.Config{})
	must(t, inner.Close())
	h := slablog.NewTextHandler(newWriter(t, inner, slabwriter.Config{RetryFor: -1}), nil)
	sameLines(t, "stderr", stderrOf(t, func() { slog.New(h).Error("lost") }), "")
}

func TestTooLargeUrgentRecordFlushes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		w := newWriter(t, &out, slabwriter.Config{MaxBytes: 4 << 10, FlushInterval: time.Hour})
		h := slablog.NewTextHandler(w, timeless())
		slog.New(h).Info("earlier")
		stderr := stderrOf(t, func() {
			r := slog.Record{Level: slog.LevelError, Message: strings.Repeat("x", 5<<10)}
			if err := h.Handle(t.Context(), r); !errors.Is(err, slabwriter.ErrTooLarge) {
				t.Errorf("Handle returned %v", err)
			}
		})
		sameLines(t, "output", out.String(), "level=INFO msg=earlier\n")
		sameLines(t, "stderr", stderr, "")
		if stats := w.Stats(); stats.Dropped != 1 || stats.Records != 2 {
			t.Errorf("got %+v, want 1 of 2 records dropped", stats)
		}
	})
}

// A record that stalls is still queued, or counted as dropped. Standard error
// may be the very thing that is stuck.
func TestStalledRecordStaysOffStderr(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unstuck := make(chan struct{})
		defer close(unstuck)
		h := slablog.NewTextHandler(newWriter(t, writerFunc(func(p []byte) (int, error) {
			<-unstuck
			return len(p), nil
		}), slabwriter.Config{MaxBytes: 4 << 10}), nil)
		sameLines(t, "stderr", stderrOf(t, func() {
			for range 10 { // the later ones find no room
				r := slog.Record{Level: slog.LevelError, Message: strings.Repeat("x", 1<<10)}
				if err := h.Handle(t.Context(), r); !errors.Is(err, slabwriter.ErrStalled) {
					t.Errorf("Handle returned %v", err)
				}
			}
		}), "")
	})
}

func TestUrgentLevel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		w := newWriter(t, &out, slabwriter.Config{FlushInterval: time.Hour})
		wantLowest := func(logger *slog.Logger, level slog.Level) {
			t.Helper()
			out.Reset()
			logger.Log(t.Context(), level-1, "queued")
			synctest.Wait()
			if out.Len() > 0 {
				t.Errorf("%v was flushed", level-1)
			}
			logger.Log(t.Context(), level, "urgent")
			if got := out.String(); !strings.Contains(got, "queued") || !strings.Contains(got, "urgent") {
				t.Errorf("after %v the destination has %q", level, got)
			}
		}
		wantLowest(slog.New(slablog.NewJSONHandler(w, nil)), slog.LevelError)

		var level slog.LevelVar
		logger := slog.New(slablog.NewTextHandler(w, &slablog.Options{UrgentLevel: &level})).WithGroup("g").With("a", 1)
		for _, l := range []slog.Level{slog.LevelWarn, slog.LevelError + 4} {
			level.Set(l)
			wantLowest(logger, l)
		}
	})
}
