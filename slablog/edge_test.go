package slablog_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

type (
	panickingError struct{}
	jsonFunc       func() ([]byte, error)
	jsonError      struct{ textError }
	formattedError struct{ textError }
	appender       struct{ err error }
	namedBytes     []byte
	loop           struct{}
)

func (panickingError) Error() string                   { panic("in\nError") }
func (f jsonFunc) MarshalJSON() ([]byte, error)        { return f() }
func (jsonFunc) String() string                        { return "a function" }
func (jsonError) MarshalJSON() ([]byte, error)         { return []byte(`{"code": 7}`), nil }
func (formattedError) Format(s fmt.State, _ rune)      { fmt.Fprint(s, "with\na stack") }
func (a appender) AppendText(b []byte) ([]byte, error) { return append(b, "appended"...), a.err }
func (appender) MarshalText() ([]byte, error)          { return []byte("by MarshalText"), nil }
func (l loop) LogValue() slog.Value                    { return slog.AnyValue(l) }

// These are values that fast encoders tend to get wrong.
func TestEdgeValues(t *testing.T) {
	const forged = "x\",\"level\":\"ERROR\"}\nlevel=ERROR msg=\x00\x1b[0m\\"
	values := []any{
		forged, textError(forged), []byte(forged), namedBytes(forged), []byte(nil), map[string]string{forged: "<&>"},
		math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), float32(0.1), []float64{math.NaN()}, complex(1, 2),
		nil, error(nil), (*fs.PathError)(nil), (*panickingError)(nil), panickingError{}, errors.Join(fs.ErrClosed, fs.ErrExist),
		jsonError{"plain"}, formattedError{"plain"}, appender{}, appender{fs.ErrInvalid}, (*appender)(nil), netip.IPv6Loopback(),
		jsonFunc(func() ([]byte, error) { panic(forged) }),
		jsonFunc(func() ([]byte, error) { return nil, textError(forged) }),
		jsonFunc(func() ([]byte, error) { return nil, (*fs.PathError)(nil) }),
		jsonFunc(func() ([]byte, error) { return []byte(`1,"forged":2`), nil }),
		jsonFunc(func() ([]byte, error) { return []byte("[\n1\n]"), nil }),
		time.Time{}, time.Date(1600, 1, 2, 3, 4, 5, 6, time.UTC), time.Date(2300, 1, 2, 3, 4, 5, 6e8, time.Local),
		time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC), time.Unix(1<<60, 1),
		time.Duration(math.MinInt64), loop{}, (chan int)(nil), struct{ A, b int }{1, 2},
		slog.GroupValue(slog.Group("", slog.Group("", "inline", 1), slog.Group("empty")), slog.Int("after", 2)),
	}
	var attrs []slog.Attr
	for _, v := range values {
		attrs = append(attrs, slog.Any("k", v), slog.Any("", v), slog.Group(forged, forged, v, "after", 1))
	}
	compareAttrs(t, forged, attrs)
}

func TestYearOutOfRange(t *testing.T) {
	far := time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	got := output(t, func(w *slabwriter.Writer) {
		r := slog.NewRecord(far, slog.LevelInfo, "m", 0)
		r.Add("t", far.AddDate(-10001, 0, 0))
		must(t, slablog.NewJSONHandler(w, nil).Handle(t.Context(), r))
	})
	const text = `"!ERROR:time.Time year outside of range [0,9999]"`
	sameLines(t, "output", got, `{"time":`+text+`,"level":"INFO","msg":"m","t":`+text+"}\n")
}

// After a group that loses all its members, slog's JSON lacks a comma, and its
// text and ReplaceAttr have that group's name on later keys.
func TestEmptiedGroup(t *testing.T) {
	opts := timeless()
	opts.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case "password", "function", "file", "line":
			return slog.Attr{}
		case "n":
			return slog.Int("n", len(groups))
		case slog.SourceKey:
			return slog.Group("source", "file", "f.go")
		}
		return withoutTime(groups, a)
	}
	opts.AddSource = true
	want := map[string]string{"json": `{"level":"INFO","msg":"m","n":0}` + "\n", "text": "level=INFO msg=m n=0\n"}
	eachFormat(t, func(t *testing.T, f format) {
		for _, group := range []slog.Attr{
			slog.Group("auth", slog.Attr{}), slog.Group("auth", "password", "x"), slog.Group("a", slog.Group("b", slog.Attr{})),
			slog.Group("auth", "lazy", valuer(func() slog.Value { return slog.GroupValue() })),
		} {
			got := output(t, func(w *slabwriter.Writer) {
				h := f.ours(w, opts)
				slog.New(h).Info("m", group, "n", 1)
				slog.New(h).With(group).Info("m", "n", 1)
				slog.New(h).With(group, "n", 1).WithGroup("g").Info("m", group)
				slablog.NewLogger(h).Info(t.Context(), "m", group, slog.Int("n", 1))
			})
			sameLines(t, group.String(), got, strings.Repeat(want[f.name], 4))
		}
	})
}

func TestSiblingsShareNothing(t *testing.T) {
	got := output(t, func(w *slabwriter.Writer) {
		parent := slog.New(slablog.NewTextHandler(w, timeless())).With("a", 1).WithGroup("f").WithGroup("g").WithGroup("h")
		siblings := []*slog.Logger{parent.With("b", 2), parent.With("c", 3), parent.WithGroup("x"), parent.WithGroup("y"), parent}
		for _, l := range siblings {
			l.Info("m", "n", 0)
		}
	})
	sameLines(t, "output", got, `level=INFO msg=m a=1 f.g.h.b=2 f.g.h.n=0
level=INFO msg=m a=1 f.g.h.c=3 f.g.h.n=0
level=INFO msg=m a=1 f.g.h.x.n=0
level=INFO msg=m a=1 f.g.h.y.n=0
level=INFO msg=m a=1 f.g.h.n=0
`)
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
