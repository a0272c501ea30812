package slablog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// TestSameAsSlog runs random programs against slog's handlers and ours.
func TestSameAsSlog(t *testing.T) {
	for seed := range uint64(500) {
		comparePrograms(t, script{seed: seed, text: "a \"\\\x7f\x00 é\u00a0😀\xf0\x9f"})
	}
}

// FuzzPrograms is TestSameAsSlog with the fuzzer making the program's choices.
func FuzzPrograms(f *testing.F) {
	f.Add(uint64(1), []byte{}, "plain")
	f.Add(uint64(2), []byte{1, 2, 1, 0, 0, 3, 4, 2, 3}, "\"},\n{\xff")
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte, text string) {
		comparePrograms(t, script{seed, choices, text})
	})
}

// comparePrograms checks that both handlers write the same bytes, and call the
// program's own code in the same order.
func comparePrograms(t *testing.T, s script) {
	synctest.Test(t, func(t *testing.T) { // so that both loggers read the same time
		for _, f := range formats {
			var got, want bytes.Buffer
			w := newWriter(t, &got, slabwriter.Config{})
			wantCalls := s.run(t, true, func(o *slablog.Options) slog.Handler {
				h := f.slogs(&want, &o.HandlerOptions)
				if o.ContextAttrs != nil {
					h = h.WithAttrs(o.ContextAttrs(t.Context(), nil))
				}
				return h
			})
			gotCalls := s.run(t, false, func(o *slablog.Options) slog.Handler { return f.ours(w, o) })
			must(t, w.Flush())
			f.sameOutput(t, fmt.Sprint("seed ", s.seed), got.String(), want.String())
			sameLines(t, fmt.Sprint(f.name, " calls of seed ", s.seed), gotCalls, wantCalls)
		}
	})
}

// FuzzValues puts one string and one number in every place that takes them.
func FuzzValues(f *testing.F) {
	f.Add("", uint64(0))
	f.Add("two words, \"quoted\"\n", math.Float64bits(12.34))
	f.Add("Zoë\u2028東京\xed\xa0\x80\ufffd", uint64(1_700_000_000_123_456_789))
	f.Fuzz(func(t *testing.T, s string, n uint64) {
		compareAttrs(t, s, append(attrsOfText(s), attrsOfNumber(n)...))
	})
}

func attrsOfText(s string) []slog.Attr {
	return []slog.Attr{
		slog.String(s, s), slog.Group(s, s, 1, "k", 2), slog.Group("g", s, 1),
		slog.Any("error", textError(s)), slog.Any("bytes", []byte(s)), slog.Any("raw", json.RawMessage(s)),
		slog.Any("source", &slog.Source{Function: s, File: s, Line: 1}),
	}
}

func attrsOfNumber(n uint64) []slog.Attr {
	i := int64(n)
	zone := time.FixedZone("", int(int16(n>>20))*4)
	return []slog.Attr{
		slog.Uint64("uint", n), slog.Int64("int", i), slog.Int64("negated", -i),
		slog.Duration("duration", time.Duration(i)), slog.Any("level", slog.Level(i)),
		slog.Float64("bits", math.Float64frombits(n)), slog.Float64("whole", float64(i)),
		slog.Float64("cents", float64(i)/100), slog.Float64("billionths", float64(i)/1e9),
		slog.Float64("negative", -float64(i)/1e4), slog.Float64("product", float64(i)*0.001),
		slog.Time("nanos", time.Unix(0, i).UTC()), slog.Time("millis", time.UnixMilli(i).In(zone)),
	}
}

// The encoders take strings a word at a time, so each kind of character goes at
// each place in strings of each length.
func TestEveryCharacterInEveryPlace(t *testing.T) {
	chars := []string{"é", "東", "😀", "\u0080", "\u00a0", "\u2027", "\u2028", "\u2029", "\ufffd", "\U0010ffff", "\xe2\x80", "\xed\xa0\x80"}
	for c := range 256 {
		chars = append(chars, string([]byte{byte(c)}))
	}
	var attrs []slog.Attr
	for _, char := range chars {
		for length := range 26 {
			for before := range length + 1 {
				attrs = append(attrs, slog.String("k", strings.Repeat("a", before)+char+strings.Repeat("z", length-before)))
			}
		}
	}
	compareAttrs(t, "", attrs)
}

// JSON lets common characters of two and three bytes through undecoded, so every
// first byte is tried with the bounds of what may follow it.
func TestBoundsOfUTF8(t *testing.T) {
	followers := []string{"", `"`, "\x7f", "\x80", "\x8f", "\x90", "\x9f", "\xa0", "\xa8", "\xbf", "\xc0"}
	var attrs []slog.Attr
	for first := 0x80; first <= 0xff; first++ {
		for _, second := range followers {
			for _, third := range followers {
				s := string([]byte{byte(first)}) + second + third
				attrs = append(attrs, slog.String(s, s+"\x80"))
			}
		}
	}
	compareAttrs(t, "", attrs)
}

func TestNumbers(t *testing.T) {
	var attrs []slog.Attr
	random := rand.New(rand.NewPCG(1, 2))
	for power := uint64(1); power <= 1e18; power *= 10 {
		for _, n := range []uint64{power - 1, power, power + 1, 10 * power, 60 * power, 3600 * power} {
			attrs = append(attrs, attrsOfNumber(n)...)
		}
	}
	for shift := range 64 {
		attrs = append(attrs, slog.Uint64("below", 1<<shift-1), slog.Uint64("power", 1<<shift))
	}
	for i := range 3000 {
		attrs = append(attrs, slog.Int("small", i))
		attrs = append(attrs, attrsOfNumber(random.Uint64()>>(i%64))...)
	}
	for exponent := -324; exponent <= 309; exponent++ {
		f := math.Pow10(exponent)
		for _, near := range []float64{math.Nextafter(f, 0), f, math.Nextafter(f, 2*f), -1.5 * f} {
			attrs = append(attrs, slog.Float64("float", near))
		}
	}
	compareAttrs(t, "", append(attrs, append(attrsOfNumber(1<<63), attrsOfNumber(math.MaxUint64)...)...))
}

// The start of a record takes a shorter way if its second is that of the record
// before, so each time follows each other, at every level.
func TestRecordsOfOneSecond(t *testing.T) {
	var times []time.Time
	for _, second := range []time.Time{{}, time.Unix(1_700_000_000, 0)} {
		for _, zone := range []*time.Location{time.UTC, time.FixedZone("", -3600)} {
			times = append(times, second.In(zone), second.Add(1500).In(zone))
		}
	}
	eachFormat(t, func(t *testing.T, f format) {
		log := func(h slog.Handler) {
			for _, first := range times {
				for _, second := range times {
					must(t, h.Handle(t.Context(), slog.NewRecord(first, slog.LevelInfo, "first", 0)))
					for level := slog.LevelDebug - 6; level <= slog.LevelError+10; level++ {
						must(t, h.Handle(t.Context(), slog.NewRecord(second, level, "a \"second\"", 0)))
					}
				}
			}
		}
		var want strings.Builder
		log(f.slogs(&want, nil))
		got := output(t, func(w *slabwriter.Writer) { log(f.ours(w, &slablog.Options{UrgentLevel: slog.Level(math.MaxInt)})) })
		f.sameOutput(t, "output", got, want.String())
	})
}

// A long line starts each attribute at another distance from the end of the
// encoder's buffer, and makes the buffer grow there.
func TestEveryPlaceInTheBuffer(t *testing.T) {
	attrs := append(attrsOfText("né \"x\""), attrsOfNumber(1_234_567_890)...)
	for padding := range 1100 {
		slablog.ForgetEncoders()
		compareAttrs(t, "m", []slog.Attr{slog.Group("", slog.String("p", strings.Repeat("x", padding)), slog.GroupAttrs("", attrs...))})
	}
}

// compareAttrs checks a record for each attribute against slog's.
func compareAttrs(t *testing.T, msg string, attrs []slog.Attr) {
	t.Helper()
	for _, f := range formats {
		var got, want bytes.Buffer
		w, err := slabwriter.NewWriter(&got, slabwriter.Config{})
		must(t, err)
		for _, h := range []slog.Handler{f.ours(w, nil), f.slogs(&want, nil)} {
			for _, a := range attrs {
				r := slog.NewRecord(time.Time{}, slog.LevelInfo, msg, 0)
				r.AddAttrs(a)
				must(t, h.Handle(context.Background(), r))
			}
		}
		must(t, w.Close())
		f.sameOutput(t, "output", got.String(), want.String())
		if lines := strings.Count(got.String(), "\n"); lines != len(attrs) {
			t.Fatalf("%s: %d records took %d lines", f.name, len(attrs), lines)
		}
	}
}

// timeAfterYearError matches what makes Go 1.26's JSON invalid for a year that
// is out of range. Go 1.27 writes only the error.
var timeAfterYearError = regexp.MustCompile(`(outside of range \[0,9999\]")"[^"]+"`)

// sameOutput compares our output with slog's, and checks that JSON is valid.
func (f format) sameOutput(t *testing.T, what, got, slogs string) {
	t.Helper()
	if f.name == "json" {
		for line := range strings.Lines(got) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("%s: invalid JSON: %s", what, line)
			}
		}
		if got != slogs {
			slogs = timeAfterYearError.ReplaceAllString(slogs, "$1")
		}
	}
	sameLines(t, f.name+" "+what, got, slogs)
}
