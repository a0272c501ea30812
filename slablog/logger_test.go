package slablog_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

var noContext context.Context

func TestLoggerMethods(t *testing.T) {
	var level slog.LevelVar
	opts := timeless()
	opts.Level, opts.AddSource = &level, true
	var file string
	var line int
	got := output(t, func(w *slabwriter.Writer) {
		l := slablog.NewLogger(slablog.NewTextHandler(w, opts)).With(slog.Int("a", 1)).WithGroup("g").WithGroup("").With()
		l.Debug(noContext, "hidden")
		if l.Enabled(noContext, slog.LevelDebug) || !l.Enabled(noContext, slog.LevelInfo) {
			t.Error("Info is not the lowest enabled level")
		}
		level.Set(slog.LevelDebug)
		n := slog.Int("n", 2)
		_, file, line, _ = runtime.Caller(0)
		l.Debug(noContext, "m", n)
		l.Info(noContext, "m", n)
		l.Warn(noContext, "m", n)
		l.Error(noContext, "m", n)
		l.Log(noContext, slog.LevelError+4, "m", n)
		slog.New(l.Handler()).Info("m", n)
	})
	var want string
	for i, name := range []string{"DEBUG", "INFO", "WARN", "ERROR", "ERROR+4", "INFO"} {
		source := fmt.Sprintf("%s:%d", file, line+1+i)
		want += fmt.Sprintf("level=%s source=%s msg=m a=1 g.n=2\n", name, source)
	}
	sameLines(t, "output", strings.ReplaceAll(got, `"`, ""), want) // a path may need quotes
}

func TestNilHandler(t *testing.T) {
	if got := panicOf(func() { slablog.NewLogger(nil) }); got != "slablog: the Handler is nil" {
		t.Errorf("panic: %v", got)
	}
}

// A detailedError takes the way through encoding/json and fmt, and allocates
// nothing itself.
type detailedError struct{}

var details = []byte(`{"code":7}`)

func (detailedError) Error() string                { return "plain" }
func (detailedError) MarshalJSON() ([]byte, error) { return details, nil }
func (detailedError) Format(s fmt.State, _ rune)   { _, _ = s.Write(details) }

func TestLoggerAllocatesNothing(t *testing.T) {
	if race.Enabled || check.Enabled {
		t.Skip("pools allocate in this build")
	}
	now, err := time.Now(), error(&fs.PathError{Op: "open", Path: "x", Err: fs.ErrNotExist})
	elsewhere, constant := now.Add(time.Hour).In(time.FixedZone("", 3600)), error(textError("it \"failed\""))
	many, escaped := slices.Repeat([]slog.Attr{slog.Int("k", 1)}, 1500), strings.Repeat("\x00\xff\u0080é", 900)
	opts := &slablog.Options{UrgentLevel: slog.LevelError + 4}
	opts.Level = slog.LevelDebug
	opts.ContextAttrs = func(_ context.Context, attrs []slog.Attr) []slog.Attr { return append(attrs, many[:20]...) }
	eachFormat(t, func(t *testing.T, f format) {
		w := newWriter(t, io.Discard, slabwriter.Config{MaxBytes: 64 << 10})
		l := slablog.NewLogger(f.ours(w, opts)).With(slog.Any("err", err)).WithGroup("g")
		for name, log := range map[string]func(){
			"every kind": func() {
				l.Info(noContext, "two words", slog.String("a b", "é\n"), slog.Int("", -1), slog.Uint64("u", 1<<63),
					slog.Float64("f", 1.25), slog.Float64("f", 1e-7), slog.Bool("b", true), slog.Duration("d", 1500*time.Hour),
					slog.Time("t", now), slog.Time("t", elsewhere), slog.Time("t", time.Time{}), slog.Any("err", constant), slog.Attr{})
			},
			"nil error":       func() { l.Info(noContext, "m", slog.Any("err", nil)) },
			"error methods":   func() { l.Info(noContext, "m", slog.Any("err", detailedError{})) },
			"many attributes": func() { l.Info(noContext, "m", many...) },
			"many escapes":    func() { l.Info(noContext, escaped) },
			"every level": func() {
				for level := slog.LevelDebug; level <= slog.LevelError+4; level++ {
					l.Log(noContext, level, "m")
				}
			},
		} {
			if n := testing.AllocsPerRun(200, log); n > 0 {
				t.Errorf("%s: %v allocations", name, n)
			}
		}
	})
}

type traceKey struct{}

func TestContextAttrs(t *testing.T) {
	calls := 0
	opts := timeless()
	opts.ContextAttrs = func(ctx context.Context, attrs []slog.Attr) []slog.Attr {
		if calls++; len(attrs) > 0 {
			t.Errorf("the slice has %v", attrs)
		}
		if id, ok := ctx.Value(traceKey{}).(string); ok {
			attrs = append(attrs, slog.String("trace", id), slog.Time(slog.TimeKey, time.Now())) // ReplaceAttr removes the time
		}
		return attrs
	}
	traced := context.WithValue(t.Context(), traceKey{}, "4bf9")
	got := output(t, func(w *slabwriter.Writer) {
		l := slablog.NewLogger(slablog.NewJSONHandler(w, opts)).With(slog.Int("a", 1)).WithGroup("g").With(slog.Int("b", 2))
		l.Info(traced, "m")
		slog.New(l.Handler()).InfoContext(traced, "m")
		l.Info(noContext, "m")
		must(t, l.Handler().Handle(noContext, slog.Record{Message: "m"}))
		l.Debug(traced, "hidden")
	})
	sameLines(t, "output", got, strings.Repeat(`{"level":"INFO","msg":"m","trace":"4bf9","a":1,"g":{"b":2}}`+"\n", 2)+
		strings.Repeat(`{"level":"INFO","msg":"m","a":1,"g":{"b":2}}`+"\n", 2))
	if calls != 4 {
		t.Errorf("%d calls for 4 records", calls)
	}
}

func TestContextAttrsMayReturnItsOwnSlice(t *testing.T) {
	own := []slog.Attr{slog.Any("v", valuer(func() slog.Value { return slog.IntValue(1) }))}
	opts := timeless()
	opts.ContextAttrs = func(_ context.Context, lent []slog.Attr) []slog.Attr {
		_ = append(lent, slog.Int("scribble", 1))
		return own
	}
	got := output(t, func(w *slabwriter.Writer) {
		for range 3 {
			slog.New(slablog.NewTextHandler(w, opts)).Info("m")
		}
	})
	sameLines(t, "output", got, strings.Repeat("level=INFO msg=m v=1\n", 3))
	if own[0].Value.Kind() != slog.KindLogValuer {
		t.Errorf("the slice now has %v", own)
	}
}
