package slablog_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/percore/percore/slablog"
)

// A script decides all that a program does.
type script struct {
	seed    uint64 // makes the choices once those below are used up
	choices []byte
	text    string // one more string to choose from
}

// A program derives handlers and logs to them at random.
type program struct {
	script
	t    *testing.T
	rand *rand.Rand

	// slog mishandles a group that loses all its members. Such a group must
	// leave no trace, so the run that gives the expected output leaves it out.
	isReference bool
	replaces    bool // there is a ReplaceAttr, which removes "secret"

	handlers []slog.Handler
	calls    strings.Builder // of its LogValuers, marshalers and ReplaceAttr
	state    map[string]int  // logged by reference, and changed at every step
}

// run returns a list of the calls that the handler made to the program's code.
func (s script) run(t *testing.T, isReference bool, newHandler func(*slablog.Options) slog.Handler) (calls string) {
	p := &program{script: s, t: t, rand: rand.New(rand.NewPCG(s.seed, 0)), isReference: isReference, state: map[string]int{}}
	var opts slablog.Options
	opts.Level = slog.Level(math.MinInt)
	opts.AddSource = p.intN(4) == 0
	opts.ReplaceAttr = pick(p, nil, nil, p.replace, p.dropBuiltIns)
	opts.ContextAttrs = pick(p, nil, nil, func(_ context.Context, attrs []slog.Attr) []slog.Attr {
		return append(attrs, slog.String("trace", "4bf9"), slog.String("secret", "x"))
	})
	p.replaces = opts.ReplaceAttr != nil
	p.handlers = []slog.Handler{newHandler(&opts)}
	for step := range 16 {
		p.state["step"] = step
		fmt.Fprintln(&p.calls, "step", step)
		h := pick(p, p.handlers[len(p.handlers)-1], pick(p, p.handlers...))
		switch p.intN(6) {
		case 0:
			p.handlers = append(p.handlers, slog.New(h).WithGroup(pick(p, "g", "req", "x.y", p.string())).Handler())
		case 1, 2:
			p.handlers = append(p.handlers, h.WithAttrs(p.attrs(0)))
		case 3:
			p.logByLogger(h, p.attrs(0))
		default:
			p.log(h, p.attrs(0))
		}
	}
	return p.calls.String()
}

func (p *program) intN(n int) int {
	if len(p.choices) == 0 {
		return p.rand.IntN(n)
	}
	choice := int(p.choices[0]) % n
	p.choices = p.choices[1:]
	return choice
}

func pick[T any](p *program, choices ...T) T { return choices[p.intN(len(choices))] }

func (p *program) string() string {
	return pick(p, "a", "b", "msg", "level", "", "two words", `"`, "{", "}", ",", " ", "=", "<\u2028>", "\xff\n",
		p.text, p.text[:p.intN(len(p.text)+1)])
}

func (p *program) level() slog.Level {
	return pick(p, slog.LevelInfo, slog.Level(p.intN(40)-16), math.MinInt, math.MaxInt)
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
	r := slog.NewRecord(p.time(), p.level(), p.string(), pick(p, pc, 0, 1))
	r.AddAttrs(attrs...)
	must(p.t, h.Handle(context.Background(), r))
}

func (p *program) logByLogger(h slog.Handler, attrs []slog.Attr) {
	log := slog.New(h).LogAttrs
	if ours, ok := h.(*slablog.Handler); ok {
		log = slablog.NewLogger(ours).Log
	}
	log(pick(p, nil, context.Background()), p.level(), p.string(), attrs...)
}

func (p *program) attrs(depth int) []slog.Attr {
	attrs := make([]slog.Attr, pick(p, 0, 1, 1, 2, 3, 7-2*depth))
	for i := range attrs {
		switch kind := p.intN(12); {
		case kind == 0: // the zero Attr
		case kind == 1:
			attrs[i] = slog.String("secret", "x")
		case kind <= 3:
			if group := p.vanishingGroup(); !p.isReference {
				attrs[i] = group
			}
		case kind <= 5 && depth < 3:
			members := slices.Concat(p.attrs(depth+1), []slog.Attr{slog.Int("kept", 1)}, p.attrs(3))
			attrs[i] = slog.GroupAttrs(p.string(), members...)
		default:
			attrs[i] = slog.Any(pick(p, p.string(), p.string(), "shout", "expand"), p.value())
		}
	}
	return attrs
}

func (p *program) vanishingGroup() slog.Attr {
	members := make([]slog.Attr, p.intN(3))
	if p.replaces && len(members) > 0 && p.intN(2) == 0 {
		members[0] = slog.String("secret", "x")
	}
	group := slog.GroupAttrs(p.string(), members...)
	lazy := slog.Any("lazy", valuer(func() slog.Value { return group.Value }))
	return pick(p, group, lazy, slog.GroupAttrs(p.string(), group, lazy))
}

func (p *program) value() any {
	lazily := func(value func() slog.Value) valuer {
		return func() slog.Value {
			fmt.Fprintln(&p.calls, "LogValue")
			return value()
		}
	}
	return pick[any](p,
		p.string(), p.string(), p.rand.Int64()>>p.intN(64), p.rand.Uint64(), p.rand.NormFloat64(), 1.5, math.NaN(), true, false,
		time.Duration(p.rand.Int64()>>p.intN(64)), p.time(), p.level(), nil, slog.KindBool,
		[]byte(p.string()), json.RawMessage("{\"a\":\n[1]}"), textError(p.string()),
		&slog.Source{File: p.string(), Line: 1}, &slog.Source{}, (*slog.Source)(nil),
		strings.Repeat("long ", pick(p, 1, 1, 1, 10, 300)), p.state,
		marshaler{p, nil}, marshaler{p, textError(p.string())}, marshaler{p, errPanics}, (*marshaler)(nil),
		lazily(func() slog.Value { return slog.IntValue(p.state["step"]) }),
		lazily(func() slog.Value { return slog.GroupValue(slog.Any("state", p.state)) }),
		lazily(func() slog.Value {
			p.log(pick(p, p.handlers...), []slog.Attr{slog.Bool("nested", true)})
			return slog.StringValue("logged")
		}),
	)
}

const errPanics = textError("no text")

type marshaler struct {
	p   *program
	err error // errPanics makes it panic
}

func (m marshaler) MarshalText() ([]byte, error) {
	fmt.Fprintln(&m.p.calls, "MarshalText")
	if m.err == errPanics { //nolint:errorlint // never wrapped
		panic(m.err)
	}
	return fmt.Append(nil, "at step ", m.p.state["step"]), m.err
}

func (p *program) replace(groups []string, a slog.Attr) slog.Attr {
	// The two runs differ in when, and how often, these first ones come up.
	switch {
	case a.Key == "secret", a.Key == "" && a.Value.Any() == nil:
		return slog.Attr{}
	case a.Key == "trace":
		return slog.Int("trace depth", len(groups))
	}
	fmt.Fprintf(&p.calls, "ReplaceAttr %q (nil: %v) %q %v\n", groups, groups == nil, a.Key, a.Value.Kind())
	switch a.Key {
	case "shout", slog.MessageKey:
		a.Key = strings.ToUpper(a.Key)
	case "expand":
		return slog.Group("expanded", "depth", len(groups), "step", p.state["step"])
	case slog.SourceKey:
		if source, ok := a.Value.Any().(*slog.Source); ok && source != nil {
			source.Line *= 2 // which must not show in the next record from there
		}
	}
	return a
}

func (p *program) dropBuiltIns(groups []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey, slog.LevelKey, slog.SourceKey, slog.MessageKey:
		if len(groups) == 0 {
			return slog.Attr{}
		}
	}
	return p.replace(groups, a)
}
