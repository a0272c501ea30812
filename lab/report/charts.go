package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/percore/percore/lab/measure"
)

// With this many values, a sweep reads better as lines than as bars.
const minLineSweep = 3

// A chart is one picture of a workload.
type chart struct {
	name  string // unique in the workload
	title string
	svg   func() ([]byte, error)
}

// WriteCharts writes each of the page's charts to dir, as an SVG file.
func WriteCharts(dir string, r *Report) error {
	for _, e := range r.Experiments {
		for _, w := range e.Workloads {
			for _, c := range charts(w) {
				svg, err := c.svg()
				if err != nil {
					return err
				}
				name := measure.Slug(e.Name+"/"+w.Name+"/"+c.name) + ".svg"
				if err := os.WriteFile(filepath.Join(dir, name), svg, 0o666); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// charts chooses the pictures that w's data allows.
func charts(w *measure.WorkloadResult) []chart {
	var all []chart
	swept := len(sweepAxis(w).slice(w)) >= minLineSweep
	for _, c := range w.Cases {
		name, title := fmt.Sprintf("procs=%d/%s", c.Procs, w.Label(c)), w.Name+": "+caseName(w, c)
		if b := ratioBars(w, c, title); !swept && len(b.bars) > 1 {
			all = append(all, chart{"ratio/" + name, b.title, b.svg})
		}
		if l := latencyLines(c, title); len(l.lines) > 0 {
			all = append(all, chart{"latency/" + name, l.title, l.svg})
		}
		if l := seriesLines(w, c, title); len(l.lines) > 0 {
			all = append(all, chart{"series/" + name, l.title, l.svg})
		}
	}
	for _, a := range []axis{goroutineAxis, procAxis, sweepAxis(w)} {
		if l := a.lines(w); len(l.ticks) > 1 && len(l.lines) > 0 && (swept || a.name != w.Sweep) {
			all = append(all, chart{"by/" + a.name, l.title, l.svg})
		}
	}
	return all
}

func ratioBars(w *measure.WorkloadResult, c *measure.Case, title string) barChart {
	b := barChart{title: title, axis: "speed-up over " + c.Rows[0].Contender}
	if w.Unit != measure.Time {
		b.axis = heading(w.Unit) + ": times less than " + c.Rows[0].Contender
	}
	for i, row := range c.Rows {
		ratio := row.Ratio
		if i == 0 {
			ratio = &measure.Estimate{Median: 1, Rough: true}
		}
		if m := row.Metric(w.Unit); ratio != nil && m != nil {
			label := fmt.Sprintf("%s: %s (%s)", row.Contender, figure(ratio.Median, "×"), figure(m.Median, w.Unit))
			b.bars = append(b.bars, bar{label, row.Ours, *ratio})
		}
	}
	return b
}

func latencyLines(c *measure.Case, title string) lineChart {
	l := lineChart{title: title, xLabel: "percentile", yUnit: measure.P50, yLabel: "latency"}
	for _, p := range measure.Percentiles {
		l.ticks = append(l.ticks, heading(p.Unit))
	}
	for _, row := range c.Rows {
		var points []measure.Point
		for i, p := range measure.Percentiles {
			if m := row.Metric(p.Unit); m != nil {
				points = append(points, measure.Point{X: float64(i), Y: m.Median})
			}
		}
		l.add(row, points)
	}
	return l
}

func seriesLines(w *measure.WorkloadResult, c *measure.Case, title string) lineChart {
	l := lineChart{title: title, xLabel: heading(w.SeriesX), xUnit: w.SeriesX, yLabel: heading(w.SeriesY), yUnit: w.SeriesY}
	for _, row := range c.Rows {
		l.add(row, row.Series)
	}
	return l
}

// An axis is a setting that may differ between a workload's cases.
type axis struct {
	name  string
	value func(*measure.Case) int
	// alike reports whether two cases differ in nothing else.
	alike func(a, b *measure.Case) bool
}

var (
	goroutineAxis = axis{
		"goroutines", func(c *measure.Case) int { return c.Goroutines },
		func(a, b *measure.Case) bool { return a.Procs == b.Procs && a.Param == b.Param },
	}
	procAxis = axis{
		"processors", func(c *measure.Case) int { return c.Procs },
		func(a, b *measure.Case) bool {
			onePerProc := a.Goroutines == a.Procs && b.Goroutines == b.Procs
			return a.Param == b.Param && (a.Goroutines == b.Goroutines || onePerProc)
		},
	}
)

func sweepAxis(w *measure.WorkloadResult) axis {
	return axis{
		w.Sweep, func(c *measure.Case) int { return c.Param },
		func(a, b *measure.Case) bool { return a.Procs == b.Procs && a.Goroutines == b.Goroutines },
	}
}

// slice returns a case for each value on the axis, with the other settings at
// their greatest.
func (a axis) slice(w *measure.WorkloadResult) []*measure.Case {
	var cases []*measure.Case
	last := w.Cases[len(w.Cases)-1]
	for _, c := range slices.Backward(w.Cases) {
		if a.alike(c, last) && (cases == nil || a.value(c) != a.value(cases[0])) {
			cases = slices.Insert(cases, 0, c)
		}
	}
	return cases
}

func (a axis) lines(w *measure.WorkloadResult) lineChart {
	cases := a.slice(w)
	l := lineChart{title: w.Name + ": " + heading(w.Unit) + " by " + a.name, xLabel: a.name, yLabel: heading(w.Unit), yUnit: w.Unit}
	for _, c := range cases {
		l.ticks = append(l.ticks, short(float64(a.value(c))))
	}
	for _, row := range cases[0].Rows {
		var points []measure.Point
		for i, c := range cases {
			if m := c.Row(row.Contender).Metric(w.Unit); m != nil {
				points = append(points, measure.Point{X: float64(i), Y: m.Median})
			}
		}
		l.add(row, points)
	}
	return l
}
