package slablog_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// While one record waits for a stuck destination, others pass it by.
func TestBlockedWriteHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		unstuck := make(chan struct{})
		w := newWriter(t, writerFunc(func(p []byte) (int, error) {
			<-unstuck
			return out.Write(p)
		}), slabwriter.Config{MaxBytes: 4 << 10, DropWhenFull: true, DropNotice: slablog.TextDropNotice})
		logger := slog.New(slablog.NewTextHandler(w, nil)).With("a", 1)

		const urgent, ordinary = 50, 1000
		var wg sync.WaitGroup
		for range urgent {
			wg.Go(func() { logger.Error("stuck", "padding", strings.Repeat("x", 200)) })
		}
		synctest.Wait() // would never return if one of them waited for a mutex
		start := time.Now()
		for range ordinary {
			logger.Info("passing")
		}
		if waited := time.Since(start); waited > 0 {
			t.Errorf("ordinary records waited %v", waited)
		}
		close(unstuck)
		wg.Wait()
		must(t, w.Close())
		if got := strings.Count(out.String(), "stuck"); got != urgent {
			t.Errorf("%d of %d urgent records arrived", got, urgent)
		}
		if notice := fmt.Sprintf(" dropped=%d\n", w.Stats().Dropped); !strings.Contains(out.String(), notice) {
			t.Errorf("no notice ends in %q", notice)
		}
	})
}

func TestDropNotice(t *testing.T) {
	want := map[string]string{
		"json": `{"time":"%s","level":"WARN","msg":"log records dropped","dropped":42}`,
		"text": `time=%s level=WARN msg="log records dropped" dropped=42`,
	}
	layout := map[string]string{"json": time.RFC3339Nano, "text": "2006-01-02T15:04:05.000Z07:00"}
	eachFormat(t, func(t *testing.T, f format) {
		synctest.Test(t, func(t *testing.T) {
			got := f.notice([]byte("earlier\n"), 42)
			sameLines(t, "notice", string(got), fmt.Sprintf("earlier\n"+want[f.name]+"\n", time.Now().Format(layout[f.name])))
		})
	})
}

func TestHandleReturnsWritersError(t *testing.T) {
	errDisk := errors.New("disk is full")
	w := newWriter(t, writerFunc(func([]byte) (int, error) { return 0, errDisk }), slabwriter.Config{RetryFor: -1})
	root := slablog.NewJSONHandler(w, nil)
	wantError := func(level slog.Level, want error) {
		t.Helper()
		for _, h := range []slog.Handler{root, root.WithAttrs([]slog.Attr{slog.Int("a", 1)})} {
			if err := h.Handle(t.Context(), slog.Record{Level: level}); !errors.Is(err, want) {
				t.Errorf("at %v: got %v, want %v", level, err, want)
			}
		}
	}
	wantError(slog.LevelError, errDisk)
	w.Close()
	wantError(slog.LevelInfo, slabwriter.ErrClosed)
}

func TestNilWriter(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		if got := panicOf(func() { f.ours(nil, nil) }); got != "slablog: the Writer is nil" {
			t.Errorf("panic: %v", got)
		}
	})
}
