package measure

import (
	"cmp"
	"math"
	"slices"
)

// A Claim is a statement that the data can confirm or refute: the figure Of,
// divided by the figure Over if that is set, lies in the range Holds.
type Claim struct {
	Text      string
	Published string // the source's own figure, such as "80.5×"; empty for a claim of ours
	Of, Over  Ref
	Holds     Range
}

// A Ref names one figure. Of the cases that match, it means the last, which
// has the most processors and goroutines.
type Ref struct {
	Workload, Contender      string
	Unit                     string // default: the workload's
	Procs, Goroutines, Param int    // 0 matches any
}

// A Range includes its ends.
type Range struct{ Min, Max float64 }

// AtLeast is the range from x up.
func AtLeast(x float64) Range { return Range{x, math.Inf(1)} }

// AtMost is the range from x down.
func AtMost(x float64) Range { return Range{math.Inf(-1), x} }

// Between is the range from lo to hi.
func Between(lo, hi float64) Range { return Range{lo, hi} }

// A Verdict says how a claim's interval lies to its range.
type Verdict string

// The verdicts.
const (
	Holds       Verdict = "holds"            // wholly inside
	DoesNotHold Verdict = "does not hold"    // wholly outside
	TooNoisy    Verdict = "too noisy to say" // across an end, too few rounds, or Case.OneCore
	NotMeasured Verdict = "not measured"     // its figures were not part of the run
)

// A Finding is a claim with its verdict.
type Finding struct {
	Text      string    `json:"text"`
	Published string    `json:"published,omitempty"`
	Unit      string    `json:"unit"`          // "×" for a ratio
	Min       *float64  `json:"min,omitempty"` // the range in which it holds; nil is no limit
	Max       *float64  `json:"max,omitempty"`
	Measured  *Estimate `json:"measured,omitempty"`
	Verdict   Verdict   `json:"verdict"`
}

func (c Claim) refs() []Ref {
	if c.Over == (Ref{}) {
		return []Ref{c.Of}
	}
	return []Ref{c.Of, c.Over}
}

func (ref Ref) matches(c *Case) bool {
	return cmp.Or(ref.Procs, c.Procs) == c.Procs &&
		cmp.Or(ref.Goroutines, c.Goroutines) == c.Goroutines &&
		cmp.Or(ref.Param, c.Param) == c.Param
}

// caseOf returns the case that ref names in w, which is empty if it was not run.
func (w *WorkloadResult) caseOf(ref Ref) *Case {
	for _, c := range slices.Backward(w.Cases) {
		if ref.matches(c) {
			return c
		}
	}
	return new(Case)
}

func (w *WorkloadResult) row(ref Ref) *Row { return w.caseOf(ref).Row(ref.Contender) }

// Metric returns the figure that ref names, or nil if it was not measured.
func (r *Result) Metric(ref Ref) *Metric {
	w := r.Workload(ref.Workload)
	if w == nil {
		return nil
	}
	return w.row(ref).Metric(cmp.Or(ref.Unit, w.Unit))
}

// Ratio returns one figure over another, or nil if either was not measured or
// the second is zero.
func (r *Result) Ratio(of, over Ref) *Estimate { return ratio(r.Metric(of), r.Metric(over)) }

func (r *Result) judge(c Claim) Finding {
	f := Finding{Text: c.Text, Published: c.Published, Min: finite(c.Holds.Min), Max: finite(c.Holds.Max)}
	if c.Over != (Ref{}) {
		f.Unit, f.Measured = "×", r.Ratio(c.Of, c.Over)
	} else if m := r.Metric(c.Of); m != nil {
		f.Unit, f.Measured = m.Unit, &m.Estimate
	}
	f.Verdict = c.Holds.verdict(f.Measured)
	onOneCore := func(ref Ref) bool { return r.Workload(ref.Workload).caseOf(ref).OneCore }
	if f.Measured != nil && slices.ContainsFunc(c.refs(), onOneCore) {
		f.Verdict = TooNoisy
	}
	return f
}

func (r Range) verdict(e *Estimate) Verdict {
	switch {
	case e == nil:
		return NotMeasured
	case e.Rough:
		return TooNoisy
	case r.Min <= e.Lo && e.Hi <= r.Max:
		return Holds
	case e.Hi < r.Min || r.Max < e.Lo:
		return DoesNotHold
	}
	return TooNoisy
}

func finite(x float64) *float64 {
	if math.IsInf(x, 0) {
		return nil
	}
	return &x
}
