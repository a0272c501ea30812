package slablog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"
	"testing/synctest"
	"time"
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

func TestSlogtest(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		var out bytes.Buffer
		w := newWriter(t, &out, slabwriter.Config{})
		slogtest.Run(t, func(*testing.T) slog.Handler {
			out.Reset()
			return f.ours(w, nil)
		}, func(t *testing.T) (fields map[string]any) {
			must(t, w.Flush())
			if f.name == "text" {
				return parseText(out.String())
			}
			must(t, json.Unmarshal(out.Bytes(), &fields))
			return fields
		})
	})
}

// parseText reads a text record that has no quoted spaces.
func parseText(line string) map[string]any {
	fields := map[string]any{}
	for field := range strings.FieldsSeq(line) {
		path, value, _ := strings.Cut(field, "=")
		keys, group := strings.Split(path, "."), fields
		for _, name := range keys[:len(keys)-1] {
			if group[name] == nil {
				group[name] = map[string]any{}
			}
			group = group[name].(map[string]any)
		}
		group[keys[len(keys)-1]] = value
	}
	return fields
}

func TestLevel(t *testing.T) {
	w := newWriter(t, io.Discard, slabwriter.Config{})
	wantLowest := func(h slog.Handler, level slog.Level) {
		t.Helper()
		if !h.Enabled(t.Context(), level) || h.Enabled(t.Context(), level-1) {
			t.Errorf("%v is not the lowest enabled level", level)
		}
	}
	wantLowest(slablog.NewJSONHandler(w, nil), slog.LevelInfo)

	var level slog.LevelVar
	opts := slablog.Options{HandlerOptions: slog.HandlerOptions{Level: &level}}
	h := slablog.NewTextHandler(w, &opts).WithGroup("g")
	opts.Level = slog.LevelError // the handler has its own copy
	level.Set(slog.LevelDebug)
	wantLowest(h, slog.LevelDebug)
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

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestNilWriter(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		if got := panicOf(func() { f.ours(nil, nil) }); got != "slablog: the Writer is nil" {
			t.Errorf("panic: %v", got)
		}
	})
}

func TestPanicsLeaveHandlerUsable(t *testing.T) {
	var out bytes.Buffer
	w := newWriter(t, &out, slabwriter.Config{})
	var opts slablog.Options
	opts.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
		if a.Key == "bad" {
			panic("in ReplaceAttr")
		}
		return withoutTime(groups, a)
	}
	logger := slog.New(slablog.NewTextHandler(w, &opts)).WithGroup("g").With("a", 1)
	for _, call := range []func(string, ...any){logger.Info, func(_ string, args ...any) { logger.With(args...) }} {
		if got := panicOf(func() { call("lost", "b", 2, "bad", 3) }); got != "in ReplaceAttr" {
			t.Errorf("panic: %v", got)
		}
		logger.Info("fine")
	}
	// slog turns this panic into a value with a stack trace, which no two handlers share.
	logger.With("v", valuer(func() slog.Value { panic("in LogValue") })).Info("kept", "c", 4)
	must(t, w.Flush())
	const want = "level=INFO msg=fine g.a=1\nlevel=INFO msg=fine g.a=1\n" + `level=INFO msg=kept g.a=1 g.v="LogValue panicked`
	if got := out.String(); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "\" g.c=4\n") {
		t.Errorf("got %s", got)
	}
}

func TestLongChain(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		var got, want bytes.Buffer
		w := newWriter(t, &got, slabwriter.Config{})
		for _, h := range []slog.Handler{f.ours(w, timeless()), f.slogs(&want, &timeless().HandlerOptions)} {
			logger := slog.New(h)
			for i := range 1000 {
				if logger = logger.With("link", i); i%3 == 0 {
					logger = logger.WithGroup("g")
				}
			}
			logger.Info("large", "a", 1)
			slog.New(h).With("b", 2).Info("small")
		}
		must(t, w.Flush())
		sameLines(t, "output", got.String(), want.String())
	})
}

func TestEmptyGroupName(t *testing.T) {
	h := slablog.NewJSONHandler(newWriter(t, io.Discard, slabwriter.Config{}), nil)
	if h.WithGroup("") != slog.Handler(h) {
		t.Error("an empty name made a new handler")
	}
}

func TestKeepsNoValue(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		value := new([100]int)
		gone := weak.Make(value)
		logger := slog.New(f.ours(newWriter(t, io.Discard, slabwriter.Config{}), &slablog.Options{
			ContextAttrs: func(ctx context.Context, attrs []slog.Attr) []slog.Attr {
				return append(attrs, slog.Any("c", ctx.Value(traceKey{})))
			},
		})).WithGroup("g").With("a", value)
		logger.InfoContext(context.WithValue(t.Context(), traceKey{}, value), "hi", "b", value)
		runtime.GC()
		if gone.Value() != nil {
			t.Error("a logged value is still reachable")
		}
		runtime.KeepAlive(logger)
	})
}

func TestAllocations(t *testing.T) {
	if race.Enabled || check.Enabled {
		t.Skip("pools allocate in this build")
	}
	eachFormat(t, func(t *testing.T, f format) {
		root := f.ours(newWriter(t, io.Discard, slabwriter.Config{MaxBytes: 64 << 10}), nil)
		attrs := []slog.Attr{slog.Int("a", 1), slog.String("b", "c")}
		for name, h := range map[string]slog.Handler{
			"root": root, "with": root.WithAttrs(attrs), "groups": root.WithGroup("g").WithAttrs(attrs).WithGroup("h"),
		} {
			logger := slog.New(h)
			if n := testing.AllocsPerRun(1000, func() { logger.LogAttrs(t.Context(), slog.LevelInfo, "hi", attrs...) }); n > 0 {
				t.Errorf("%s: a record makes %v allocations", name, n)
			}
			if n := testing.AllocsPerRun(1000, func() { h.WithAttrs(attrs) }); n > 2 {
				t.Errorf("%s: WithAttrs makes %v allocations, want the handler and its bytes", name, n)
			}
		}
	})
}
