package measure

import (
	"regexp"
	"runtime"
	"slices"
	"time"
)

// Options say how to run experiments.
type Options struct {
	Time       time.Duration // that a round should take
	Rounds     int
	Procs      []int          // if set, replaces the workloads' own
	Goroutines []int          // the same
	Workloads  *regexp.Regexp // if set, only workloads whose name matches
	Contenders *regexp.Regexp // if set, only baselines and contenders whose name matches
	Scratch    string         // an existing directory for contenders' files
	Profiles   string         // if set, an existing directory for each contender's profiles

	// TimeIsChosen says that the user asked for Time; see Workload.OpsIsDefault.
	TimeIsChosen bool

	// Progress, if set, is called before each of the Steps, off the clock.
	Progress func(workload string)
}

// A plan is a workload as the options narrow it.
type plan struct {
	*Workload
	contenders []Contender
	cases      []Case // without rows
	rounds     int
}

func (o Options) plans(e *Experiment) []plan {
	var plans []plan
	for i := range e.Workloads {
		w := &e.Workloads[i]
		if o.Workloads != nil && !o.Workloads.MatchString(w.Name) {
			continue
		}
		if w.OpsIsDefault && o.TimeIsChosen {
			fitted := *w
			fitted.Ops, w = 0, &fitted
		}
		p := plan{Workload: w, cases: o.cases(w), rounds: o.Rounds}
		if w.Rounds > 0 {
			p.rounds = min(w.Rounds, o.Rounds)
		}
		matched := false
		for i, c := range w.Contenders {
			match := o.Contenders == nil || o.Contenders.MatchString(c.Name)
			if match || i == 0 {
				p.contenders = append(p.contenders, c)
			}
			matched = matched || match
		}
		if matched {
			plans = append(plans, p)
		}
	}
	return plans
}

func (o Options) cases(w *Workload) []Case {
	var cases []Case
	for _, procs := range choose(o.Procs, w.Procs, w.FixedProcs, runtime.GOMAXPROCS(0)) {
		for _, goroutines := range choose(o.Goroutines, w.Goroutines, w.FixedGoroutines, procs) {
			for _, param := range choose(nil, w.Sweep.Values, true, 0) {
				cases = append(cases, Case{Procs: procs, Goroutines: goroutines, Param: param})
			}
		}
	}
	return cases
}

// choose returns the values of one setting, in ascending order.
func choose(flag, own []int, fixed bool, fallback int) []int {
	values := own
	if len(flag) > 0 && !fixed {
		values = flag
	}
	if len(values) == 0 {
		return []int{fallback}
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Steps returns how often Run will call Progress. It is 0 if the options
// select nothing in e.
func (o Options) Steps(e *Experiment) int {
	steps := 0
	for _, p := range o.plans(e) {
		steps += len(p.cases) * len(p.contenders) * p.rounds
	}
	return steps
}

// ProcsUpToCores returns 1, 4, 16 and so on, and the process's GOMAXPROCS, for
// a workload that shows scaling by processors.
func ProcsUpToCores() []int {
	var procs []int
	most := runtime.GOMAXPROCS(0)
	for n := 1; n < most; n *= 4 {
		procs = append(procs, n)
	}
	return append(procs, most)
}
