// Package measure runs contenders against each other in interleaved rounds
// and turns what they record into medians, ratios and verdicts.
//
// An [Experiment] is plain data. [Run] measures it, and package report
// presents the [Result].
package measure

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Experiment answers one question with one or more workloads.
type Experiment struct {
	Name      string // as typed on the command line
	Title     string // one line
	About     string // a short paragraph for the page
	Source    string // the credit for every published figure in it
	Workloads []Workload
	Claims    []Claim

	// Notes optionally draws conclusions from the data, a sentence each. It
	// must cope with workloads that were not run.
	Notes func(*Result) []string
}

// A Workload is one job that every contender does. It is measured in one case
// for each combination of Procs, Goroutines and Sweep.Values.
type Workload struct {
	Name  string // no spaces or slashes
	About string // one line that says what an operation is

	// Contenders do equal work. The first is the baseline of every ratio.
	Contenders []Contender

	Goroutines      []int // default: one for each processor
	Procs           []int // GOMAXPROCS; default: the process's own
	FixedGoroutines bool  // the counts are part of the job, so flags leave them alone
	FixedProcs      bool  // the same for Procs
	Sweep           Sweep

	// Unit is the metric that ratios compare, where lower is better. The
	// default is Time.
	Unit string
	// Ops fixes Round.N, and a round then takes as long as it takes. By
	// default N is fitted to the time per round. Untimed workloads set it to 1.
	Ops int
	// OpsIsDefault lets a time per round that the user has chosen replace Ops.
	OpsIsDefault bool
	// Rounds limits the number of rounds, for what is slow or does not vary.
	Rounds int
	// SeriesX and SeriesY label the axes of what Round.Point records.
	SeriesX, SeriesY string
}

// A Sweep repeats a workload for each value of a parameter, Round.Param.
type Sweep struct {
	Name   string // such as "size"
	Values []int
}

// A Contender is one way to do a workload's job.
type Contender struct {
	Name string
	Ours bool // one of percore's packages; reports highlight it

	// Published is the figure, in the workload's Unit, that the experiment's
	// Source gives for this design, or 0.
	Published float64

	// Run does one round: it sets up, times its own loop with Round.Parallel
	// or Round.Time, reports any further metrics and tears down.
	Run func(*Round)
}

// Units of the metrics that the lab records by itself.
const (
	Time   = "ns/op"     // wall time over the operations of all goroutines
	Allocs = "allocs/op" // by the whole process, while the clock ran
	Bytes  = "B/op"
	Cores  = "cores" // CPU time over wall time

	// From Round.Latencies.
	P50  = "p50-ns"
	P95  = "p95-ns"
	P99  = "p99-ns"
	P999 = "p99.9-ns"

	// Percentages of CPU time, from separate, profiled rounds. They are
	// measured if Options.Profiles is set or a claim refers to them.
	LockShare   = "lock-%"
	AtomicShare = "atomic-%"
)

func (w *Workload) unit() string {
	if w.Unit == "" {
		return Time
	}
	return w.Unit
}

// Validate reports a mistake in the experiment's definition, such as a claim
// about a contender that does not exist.
func (e *Experiment) Validate() error {
	contenders := map[string][]string{}
	for _, w := range e.Workloads {
		if w.Name == "" || strings.ContainsAny(w.Name, " /") {
			return fmt.Errorf("%s: workload name %q is empty or has a space or slash", e.Name, w.Name)
		}
		if contenders[w.Name] != nil {
			return fmt.Errorf("%s: two workloads are named %q", e.Name, w.Name)
		}
		names, err := w.contenderNames()
		if err != nil {
			return fmt.Errorf("%s/%s: %w", e.Name, w.Name, err)
		}
		contenders[w.Name] = names
	}
	for _, c := range e.Claims {
		for _, ref := range c.refs() {
			if !slices.Contains(contenders[ref.Workload], ref.Contender) {
				return fmt.Errorf("%s: claim %q: no contender %q in workload %q", e.Name, c.Text, ref.Contender, ref.Workload)
			}
		}
	}
	return nil
}

func (w *Workload) contenderNames() ([]string, error) {
	if len(w.Contenders) == 0 {
		return nil, errors.New("no contenders")
	}
	var names []string
	for _, c := range w.Contenders {
		if c.Name == "" || c.Run == nil {
			return nil, fmt.Errorf("contender %q lacks a Name or Run", c.Name)
		}
		if slices.ContainsFunc(names, func(name string) bool { return Slug(name) == Slug(c.Name) }) {
			return nil, fmt.Errorf("two contenders are named %q, but for punctuation", c.Name)
		}
		names = append(names, c.Name)
	}
	return names, nil
}
