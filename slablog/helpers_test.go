package slablog_test

import (
	"io"
	"log/slog"
	"testing"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// A format pairs one of our handlers with the slog handler that it must match.
type format struct {
	name   string
	ours   func(*slabwriter.Writer, *slablog.Options) *slablog.Handler
	slogs  func(io.Writer, *slog.HandlerOptions) slog.Handler
	notice func([]byte, uint64) []byte
}

var formats = []format{{
	name: "json", ours: slablog.NewJSONHandler, notice: slablog.JSONDropNotice,
	slogs: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewJSONHandler(w, o) },
}, {
	name: "text", ours: slablog.NewTextHandler, notice: slablog.TextDropNotice,
	slogs: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewTextHandler(w, o) },
}}

func eachFormat(t *testing.T, test func(*testing.T, format)) {
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) { test(t, f) })
	}
}

// newWriter returns a Writer that is closed with the test.
func newWriter(t testing.TB, dst io.Writer, cfg slabwriter.Config) *slabwriter.Writer {
	t.Helper()
	w, err := slabwriter.NewWriter(dst, cfg)
	must(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type valuer func() slog.Value

func (v valuer) LogValue() slog.Value { return v() }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func withoutTime(groups []string, a slog.Attr) slog.Attr {
	if len(groups) == 0 && a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
