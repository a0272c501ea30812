package slablog_test

import (
	"context"
	"io"
	"log/slog"
	"runtime"
	"testing"
	"weak"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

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
