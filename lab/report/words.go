package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/percore/percore/lab/measure"
)

// number shows three significant digits, or all those before the point.
func number(v float64) string {
	size := math.Abs(v)
	switch {
	case size >= 99.95:
		return humanize.Comma(int64(math.Round(v)))
	case size >= 9.995:
		return strconv.FormatFloat(v, 'f', 1, 64)
	case size >= 0.0995:
		return strconv.FormatFloat(v, 'f', 2, 64)
	case size >= 0.0005:
		return strconv.FormatFloat(v, 'f', 3, 64)
	case v > 0:
		return "<0.001"
	}
	return "0"
}

// short is number without trailing zeros.
func short(v float64) string {
	s := number(v)
	if strings.Contains(s, ".") {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

func isDuration(unit string) bool { return unit == measure.Time || strings.HasSuffix(unit, "-ns") }
func isSize(unit string) bool     { return unit == "B" || strings.HasSuffix(unit, "-B") }

// quantity shows v with the symbol that its unit implies, if any, and its
// digits as format has them.
func quantity(v float64, unit string, format func(float64) string) string {
	scale := func(step float64, symbols ...string) string {
		for len(symbols) > 1 && math.Abs(v) >= step {
			v, symbols = v/step, symbols[1:]
		}
		if symbols[0] == "B" {
			v, format = math.Round(v), short
		}
		return format(v) + " " + symbols[0]
	}
	switch {
	case isDuration(unit):
		return scale(1000, "ns", "µs", "ms", "s")
	case isSize(unit):
		return scale(1024, "B", "KiB", "MiB", "GiB")
	case strings.HasSuffix(unit, "%"):
		return short(v) + "%"
	case unit == "×":
		return format(v) + "×"
	case unit == measure.Cores:
		return strconv.FormatFloat(v, 'f', 1, 64)
	case unit == measure.Allocs:
		// Warming a pool up allocates a little, however long the round.
		return short(math.Round(v*100) / 100)
	case unit == measure.Bytes:
		return short(math.Round(v))
	}
	return short(v)
}

func figure(v float64, unit string) string { return quantity(v, unit, number) }

// heading names a unit whose figures carry their own symbol.
func heading(unit string) string {
	switch unit {
	case measure.Time:
		return "time/op"
	case measure.LockShare:
		return "in locks"
	case measure.AtomicShare:
		return "in atomics"
	}
	for _, symbol := range []string{"-ns", "-B", "-%"} {
		unit = strings.TrimSuffix(unit, symbol)
	}
	return strings.ReplaceAll(unit, "-", " ")
}

// interval shows e's interval, which a run of few rounds does not have.
func interval(e *measure.Estimate, format func(float64) string) string {
	if e.Rough {
		return ""
	}
	return "[" + format(e.Lo) + ", " + format(e.Hi) + "]"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// caseName describes a case in words.
func caseName(w *measure.WorkloadResult, c *measure.Case) string {
	name := count(c.Goroutines, "goroutine") + ", " + count(c.Procs, "processor")
	if w.Sweep != "" {
		name = fmt.Sprintf("%s %s, %s", w.Sweep, humanize.Comma(int64(c.Param)), name)
	}
	return name
}

// measured shows a finding's own figure.
func measured(f measure.Finding) string {
	if f.Measured == nil {
		return ""
	}
	show := func(v float64) string { return figure(v, f.Unit) }
	bound := show
	if f.Unit == "×" {
		bound = number
	}
	text := show(f.Measured.Median)
	if unicode.IsDigit(rune(text[len(text)-1])) { // no symbol says what it is
		text += " " + heading(f.Unit)
	}
	return strings.TrimSpace(text + " " + interval(f.Measured, bound))
}

// needed shows the range in which a finding holds.
func needed(f measure.Finding) string {
	show := func(v *float64) string { return quantity(*v, f.Unit, short) }
	switch {
	case f.Min != nil && f.Max != nil:
		return show(f.Min) + " to " + show(f.Max)
	case f.Min != nil:
		return "at least " + show(f.Min)
	case f.Max != nil:
		return "at most " + show(f.Max)
	}
	return "anything"
}
