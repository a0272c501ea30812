package slablog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// TestSameAsSlog runs random programs against both handlers. They must write
// the same bytes, and call the program's own code in the same order.
func TestSameAsSlog(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		var got bytes.Buffer
		w := newWriter(t, &got, slabwriter.Config{})
		for seed := range uint64(600) {
			var want bytes.Buffer
			got.Reset()
			wantCalls := runProgram(t, f, seed, func(o slog.HandlerOptions) slog.Handler { return f.slogs(&want, &o) })
			gotCalls := runProgram(t, f, seed, func(o slog.HandlerOptions) slog.Handler {
				return f.ours(w, &slablog.Options{HandlerOptions: o})
			})
			must(t, w.Flush())
			sameLines(t, fmt.Sprint("output of seed ", seed), got.String(), want.String())
			sameLines(t, fmt.Sprint("calls of seed ", seed), gotCalls, wantCalls)
		}
	})
}

func sameLines(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", what, i+1, gotLines[i], wantLines[i])
		}
	}
	if got != want {
		t.Fatalf("%s: %d lines, want %d", what, len(gotLines), len(wantLines))
	}
}

// A program derives handlers and logs to them at random.
type program struct {
	t        *testing.T
	rand     *rand.Rand
	handlers []slog.Handler
	calls    strings.Builder // of its LogValuers, marshalers and ReplaceAttr
	state    map[string]int  // logged by reference, and changed at every step
}

func runProgram(t *testing.T, f format, seed uint64, newHandler func(slog.HandlerOptions) slog.Handler) (calls string) {
	p := &program{t: t, rand: rand.New(rand.NewPCG(seed, 0)), state: map[string]int{}}
	opts := slog.HandlerOptions{AddSource: p.rand.IntN(4) == 0}
	opts.ReplaceAttr = pick(p, nil, nil, p.replace, p.dropBuiltIns)
	p.handlers = []slog.Handler{newHandler(opts)}
	for step := range 16 {
		p.state["step"] = step
		fmt.Fprintln(&p.calls, "step", step)
		h := pick(p, p.handlers[len(p.handlers)-1], pick(p, p.handlers...))
		switch p.rand.IntN(5) {
		case 0:
			p.handlers = append(p.handlers, h.WithGroup(pick(p, "g", "req", "a b", `q"{`, "x.y", "é\n")))
		case 1, 2:
			p.handlers = append(p.handlers, h.WithAttrs(p.attrs(0, f.name == "json")))
		default:
			p.log(h, p.attrs(0, true))
		}
	}
	return p.calls.String()
}

func pick[T any](p *program, choices ...T) T { return choices[p.rand.IntN(len(choices))] }

func (p *program) text() string {
	return pick(p, "a", "b", "msg", "level", "", "two words", `"`, "{", "}", ",", " ", "=", "<\u2028>", "\xff\n")
}

func (p *program) time() time.Time {
	const year1, year10000 = -62135596800, 253402300800
	second := pick[int64](p, 1_700_000_000, 1_700_000_000, 1_700_000_001, 0, -1, p.rand.Int64N(year10000),
		year1, year1-400*86400, year10000-1, year10000)
	nanosecond := pick(p, 0, 1, 500_000_000, 999_999_999, 1_000_000, p.rand.Int64N(1e9))
	return time.Unix(second, nanosecond).In(pick(p, zones...))
}

var zones = []*time.Location{
	time.UTC, time.UTC, time.Local,
	time.FixedZone("", 5*3600+45*60), time.FixedZone("", -8*3600), time.FixedZone("", -30), time.FixedZone("", 100*3600),
}

func (p *program) log(h slog.Handler, attrs []slog.Attr) {
	pc, _, _, _ := runtime.Caller(0)
	r := slog.NewRecord(p.time(), slog.Level(p.rand.IntN(14)-4), p.text(), pick(p, 0, pc))
	r.AddAttrs(attrs...)
	must(p.t, h.Handle(context.Background(), r))
}

// attrs returns random attributes. Unless groupsMayVanish, no group among them
// loses all its members: see TestVanishedGroupInWith.
func (p *program) attrs(depth int, groupsMayVanish bool) []slog.Attr {
	attrs := make([]slog.Attr, pick(p, 0, 1, 1, 2, 3, 7-2*depth))
	for i := range attrs {
		switch kind := p.rand.IntN(10); {
		case kind == 0: // the zero Attr
		case kind == 1:
			attrs[i] = slog.String("secret", "x")
		case kind == 2:
			attrs[i] = slog.Group("empty")
		case kind == 3 && depth < 3:
			members := p.attrs(depth+1, groupsMayVanish)
			if !groupsMayVanish {
				members = append(members, slog.Int("kept", 1))
			}
			attrs[i] = slog.GroupAttrs(p.text(), members...)
		default:
			attrs[i] = slog.Any(pick(p, p.text(), "shout", "expand"), p.value())
		}
	}
	return attrs
}

func (p *program) value() any {
	lazily := func(value func() slog.Value) valuer {
		return func() slog.Value {
			fmt.Fprintln(&p.calls, "LogValue")
			return value()
		}
	}
	return pick[any](p,
		p.text(), p.rand.Int(), 1.5, math.NaN(), true, time.Second, time.Unix(0, 0), nil,
		[]byte("raw"), json.RawMessage(`{"a": [1]}`), errors.New("it failed"), &slog.Source{File: "f.go", Line: 1},
		strings.Repeat("long ", pick(p, 1, 1, 1, 10, 100)), p.state,
		marshaler{p, false}, marshaler{p, true}, (*marshaler)(nil),
		lazily(func() slog.Value { return slog.IntValue(p.state["step"]) }),
		lazily(func() slog.Value { return slog.GroupValue() }),
		lazily(func() slog.Value { return slog.GroupValue(slog.Any("state", p.state)) }),
		lazily(func() slog.Value {
			p.log(pick(p, p.handlers...), []slog.Attr{slog.Bool("nested", true)})
			return slog.StringValue("logged")
		}),
	)
}

type marshaler struct {
	p      *program
	panics bool
}

func (m marshaler) MarshalText() ([]byte, error) {
	fmt.Fprintln(&m.p.calls, "MarshalText")
	if m.panics {
		panic("no text")
	}
	return fmt.Append(nil, "at step ", m.p.state["step"]), nil
}

func (p *program) replace(groups []string, a slog.Attr) slog.Attr {
	fmt.Fprintf(&p.calls, "ReplaceAttr %q %q %v\n", groups, a.Key, a.Value.Kind())
	switch a.Key {
	case "secret":
		return slog.Attr{}
	case "shout", slog.MessageKey:
		a.Key = strings.ToUpper(a.Key)
	case "expand":
		return slog.Group("expanded", "depth", len(groups), "step", p.state["step"])
	}
	return a
}

func (p *program) dropBuiltIns(groups []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey, slog.LevelKey, slog.SourceKey, slog.MessageKey:
		return slog.Attr{}
	}
	return p.replace(groups, a)
}

// When a group given to With loses all its members, slog's text handler goes on
// to put that group's name on every later key. We leave the later keys alone.
func TestVanishedGroupInWith(t *testing.T) {
	var out bytes.Buffer
	w := newWriter(t, &out, slabwriter.Config{})
	h := slablog.NewTextHandler(w, timeless())
	slog.New(h).With("a", 1, slog.Group("gone", slog.Attr{})).Info("hi", "b", 2)
	must(t, w.Flush())
	sameLines(t, "output", out.String(), "level=INFO msg=hi a=1 b=2\n")
}

func timeless() *slablog.Options {
	return &slablog.Options{HandlerOptions: slog.HandlerOptions{ReplaceAttr: withoutTime}}
}
