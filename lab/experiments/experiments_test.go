package experiments_test

import (
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/percore/percore/lab/experiments"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

// TestEveryExperimentRuns plays one short round of everything. It checks what
// is reported, not how large it is.
func TestEveryExperimentRuns(t *testing.T) {
	var names []string
	for _, e := range experiments.All() {
		if slices.Contains(names, e.Name) {
			t.Errorf("two experiments are named %q", e.Name)
		}
		names = append(names, e.Name)
		t.Run(e.Name, func(t *testing.T) {
			for i := range e.Workloads {
				shorten(&e.Workloads[i])
			}
			res, err := measure.Run(t.Context(), &e, measure.Options{Rounds: 1, Time: 100 * time.Microsecond, Scratch: t.TempDir()})
			if err != nil {
				t.Fatal(err)
			}
			for _, w := range res.Workloads {
				checkRows(t, w)
			}
			if err := report.WritePage(io.Discard, &report.Report{Experiments: []*measure.Result{res}}); err != nil {
				t.Error(err)
			}
		})
	}
}

// shorten leaves few operations, and the first of the settings whose larger
// values only take longer to set up.
func shorten(w *measure.Workload) {
	if w.Ops == 0 || w.OpsIsDefault { // spares the trial runs
		w.Ops = slices.Max(append([]int{32, runtime.GOMAXPROCS(0)}, w.Goroutines...))
	}
	w.Procs = w.Procs[:min(len(w.Procs), 1)]
	w.Sweep.Values = w.Sweep.Values[:min(len(w.Sweep.Values), 1)]
}

func checkRows(t *testing.T, w *measure.WorkloadResult) {
	t.Helper()
	for _, c := range w.Cases {
		for _, row := range c.Rows {
			if row.Metric(w.Unit) == nil {
				t.Errorf("%s/%s: %s reports no %s", w.Name, w.Label(c), row.Contender, w.Unit)
			}
		}
	}
}

func TestPublishedFiguresHaveCredit(t *testing.T) {
	for _, e := range experiments.All() {
		published := slices.ContainsFunc(e.Claims, func(c measure.Claim) bool { return c.Published != "" })
		for _, w := range e.Workloads {
			published = published || slices.ContainsFunc(w.Contenders, func(c measure.Contender) bool { return c.Published != 0 })
		}
		if published && e.Source == "" {
			t.Errorf("%s shows published figures and names no source", e.Name)
		}
	}
}
