package measure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Result is what Run measured for one experiment.
type Result struct {
	Name      string            `json:"name"`
	Title     string            `json:"title"`
	About     string            `json:"about,omitempty"`
	Source    string            `json:"source,omitempty"`
	Workloads []*WorkloadResult `json:"workloads"`
	Findings  []Finding         `json:"claims,omitempty"`
	Notes     []string          `json:"notes,omitempty"`
}

// A WorkloadResult holds a workload's cases, ordered by processors, then
// goroutines, then the swept parameter.
type WorkloadResult struct {
	Name    string  `json:"name"`
	About   string  `json:"about,omitempty"`
	Unit    string  `json:"unit"`
	Sweep   string  `json:"sweep,omitempty"`
	SeriesX string  `json:"series_x,omitempty"`
	SeriesY string  `json:"series_y,omitempty"`
	Cases   []*Case `json:"cases"`
}

// A Case is a workload under one setting. Its first row is the baseline.
type Case struct {
	Procs      int    `json:"procs"`
	Goroutines int    `json:"goroutines"`
	Param      int    `json:"param,omitempty"`
	Rows       []*Row `json:"contenders"`
	// OneCore says that the goroutines should have run side by side, and
	// those of no contender did. The machine was probably busy.
	OneCore bool `json:"one_core,omitempty"`
}

// A Row is one contender's figures in one case.
type Row struct {
	Contender string  `json:"name"`
	Ours      bool    `json:"ours,omitempty"`
	Published float64 `json:"published,omitempty"`
	Ops       int     `json:"ops"` // in one round
	// Ratio is the baseline's figure over this one's, so above 1 is better.
	// It is nil for the baseline, and when this one's figure is zero.
	Ratio   *Estimate `json:"ratio,omitempty"`
	Metrics []*Metric `json:"metrics"`
	Series  []Point   `json:"series,omitempty"`
}

// A Metric is one quantity, measured in each round.
type Metric struct {
	Unit string `json:"unit"`
	Estimate
	Rounds []float64 `json:"rounds"`
}

// A Point belongs to a series.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Workload returns the named workload's result, or nil if it was not run.
func (r *Result) Workload(name string) *WorkloadResult {
	return find(r.Workloads, func(w *WorkloadResult) bool { return w.Name == name })
}

// Row returns the named contender's row, or nil if it was not run.
func (c *Case) Row(contender string) *Row {
	return find(c.Rows, func(r *Row) bool { return r.Contender == contender })
}

// Metric returns the row's metric with that unit, or nil. The row may be nil.
func (r *Row) Metric(unit string) *Metric {
	if r == nil {
		return nil
	}
	return find(r.Metrics, func(m *Metric) bool { return m.Unit == unit })
}

// Label names a case of w in the style of a Go benchmark, without the
// processors: "goroutines=10/size=64".
func (w *WorkloadResult) Label(c *Case) string {
	label := fmt.Sprintf("goroutines=%d", c.Goroutines)
	if w.Sweep != "" {
		label += fmt.Sprintf("/%s=%d", w.Sweep, c.Param)
	}
	return label
}

func find[T any](s []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(s, match); i >= 0 {
		return s[i]
	}
	return nil
}

var notInSlug = regexp.MustCompile(`[^\pL\pN.=+]+`)

// Slug makes a name fit for a file or a Go benchmark.
func Slug(name string) string {
	return strings.Trim(notInSlug.ReplaceAllString(name, "-"), "-")
}
