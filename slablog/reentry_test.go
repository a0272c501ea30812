package slablog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// These call their function in the middle of a record.
type (
	errorHook     func()
	marshalHook   func()
	levelHook     func()
	jsonErrorHook struct{ errorHook }
)

func (h errorHook) Error() string                    { h(); return "two words" }
func (h marshalHook) MarshalText() ([]byte, error)   { h(); return []byte("two words"), nil }
func (h levelHook) Level() slog.Level                { h(); return slog.LevelError }
func (h jsonErrorHook) MarshalJSON() ([]byte, error) { return json.Marshal(h.Error()) }

// hookPlaces has each way in which a record runs the program's code. Each sets
// opts, or returns a value to log, so that hook is called.
var hookPlaces = map[string]func(opts *slablog.Options, hook func()) any{
	"Error":     func(_ *slablog.Options, hook func()) any { return errorHook(hook) },
	"marshal":   func(_ *slablog.Options, hook func()) any { return marshalHook(hook) },
	"in a list": func(_ *slablog.Options, hook func()) any { return []any{"before", jsonErrorHook{errorHook(hook)}} },
	"LogValue": func(_ *slablog.Options, hook func()) any {
		return valuer(func() slog.Value { hook(); return slog.IntValue(1) })
	},
	"ReplaceAttr": func(opts *slablog.Options, hook func()) any {
		opts.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
			if a.Key == "hooked" {
				hook()
			}
			return slog.Attr{Key: strings.Join(append(groups, a.Key), "/"), Value: a.Value}
		}
		return 1
	},
	"ContextAttrs": func(opts *slablog.Options, hook func()) any {
		opts.ContextAttrs = func(ctx context.Context, attrs []slog.Attr) []slog.Attr {
			attrs = append(attrs, slog.Any("trace", ctx.Value(traceKey{})))
			hook()
			return attrs
		}
		return 1
	},
	"UrgentLevel": func(opts *slablog.Options, hook func()) any {
		opts.UrgentLevel = levelHook(hook)
		return 1
	},
}

// A recordFunc logs a record with name in each of its parts, and calls interrupt,
// if that is not nil, in the middle.
type recordFunc func(name string, interrupt func())

// eachHook runs test for each format and place. linesOf returns what log writes
// to a new Logger.
func eachHook(t *testing.T, test func(t *testing.T, f format, linesOf func(log func(recordFunc)) string)) {
	eachFormat(t, func(t *testing.T, f format) {
		for place, prepare := range hookPlaces {
			t.Run(place, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { // so that all records have the same time
					test(t, f, func(log func(recordFunc)) string { return hookedOutput(t, f, prepare, log) })
				})
			})
		}
	})
}

func hookedOutput(t *testing.T, f format, prepare func(*slablog.Options, func()) any, log func(recordFunc)) string {
	var (
		opts slablog.Options
		next func()
	)
	value := prepare(&opts, func() {
		if interrupt := next; interrupt != nil {
			next = nil
			interrupt()
		}
	})
	return output(t, func(w *slabwriter.Writer) {
		l := slablog.NewLogger(f.ours(w, &opts)).With(slog.Int("a", 1)).WithGroup("g")
		log(func(name string, interrupt func()) {
			next = interrupt
			l.Info(context.WithValue(t.Context(), traceKey{}, name), name,
				slog.Any("list", []string{name}), slog.Group(name, "hooked", value, "after", name))
		})
	})
}

func TestLoggingFromWithinARecord(t *testing.T) {
	eachHook(t, func(t *testing.T, _ format, linesOf func(func(recordFunc)) string) {
		got := linesOf(func(record recordFunc) {
			record("outer", func() { record("middle", func() { record("inner", nil) }) })
		})
		sameLines(t, "output", got, linesOf(func(record recordFunc) {
			record("inner", nil)
			record("middle", nil)
			record("outer", nil)
		}))
	})
}

// The record that is interrupted is whole or absent, and the next is as usual.
func TestPanicWithinARecord(t *testing.T) {
	eachHook(t, func(t *testing.T, f format, linesOf func(func(recordFunc)) string) {
		want := linesOf(func(record recordFunc) { record("next", nil) })
		for _, interrupt := range []func(){func() { panic("a\nb") }, runtime.Goexit} {
			got := linesOf(func(record recordFunc) {
				done := make(chan struct{})
				go func() {
					defer close(done)
					defer record("next", nil) // on this processor, which has the encoder if it was put back
					panicOf(func() { record("first", interrupt) })
				}()
				<-done
			})
			first, ok := strings.CutSuffix(got, want)
			whole := strings.Count(first, "\n") == 1 && strings.Contains(first, "list") && strings.Contains(first, "after") &&
				(f.name == "text" || json.Valid([]byte(first)))
			if !ok || first != "" && !whole {
				t.Errorf("got\n%swant it to end in\n%s", got, want)
			}
		}
	})
}

// An Error method that panics is not called again, as it might answer otherwise.
func TestErrorThatPanicsOnce(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		log := func(h slog.Handler) {
			calls := 0
			slog.New(h).Info("m", "err", errorHook(func() {
				if calls++; calls == 1 {
					panic("the first\ntime")
				}
			}))
		}
		var want strings.Builder
		log(f.slogs(&want, &timeless().HandlerOptions))
		sameLines(t, "output", output(t, func(w *slabwriter.Writer) { log(f.ours(w, timeless())) }), want.String())
	})
}

func TestPanicThatRecoverReportsAsNil(t *testing.T) {
	t.Setenv("GODEBUG", "panicnil=1")
	var nothing any
	got := output(t, func(w *slabwriter.Writer) {
		slog.New(slablog.NewJSONHandler(w, timeless())).Info("m", "err", errorHook(func() { panic(nothing) }), "n", 1)
	})
	sameLines(t, "output", got, `{"level":"INFO","msg":"m","err":"!PANIC: <nil>","n":1}`+"\n")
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
