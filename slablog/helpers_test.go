package slablog_test

import (
	"io"
	"log/slog"
	"strings"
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

func timeless() *slablog.Options {
	return &slablog.Options{HandlerOptions: slog.HandlerOptions{ReplaceAttr: withoutTime}}
}

type textError string

func (e textError) Error() string { return string(e) }

func sameLines(t *testing.T, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", what, i+1, gotLines[i], wantLines[i])
		}
	}
	t.Fatalf("%s: %d lines, want %d", what, len(gotLines), len(wantLines))
}

// output returns all that log writes to a new Writer.
func output(t *testing.T, log func(*slabwriter.Writer)) string {
	t.Helper()
	var out strings.Builder
	w := newWriter(t, &out, slabwriter.Config{})
	log(w)
	must(t, w.Close())
	return out.String()
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
