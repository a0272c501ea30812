package measure_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/lab/measure"
)

func experiment(workloads ...measure.Workload) *measure.Experiment {
	return &measure.Experiment{Name: "e", Workloads: workloads}
}

func measureWorkload(t *testing.T, w measure.Workload, o measure.Options) *measure.WorkloadResult {
	t.Helper()
	w.Name, o.Scratch = cmp.Or(w.Name, "w"), t.TempDir()
	res, err := measure.Run(t.Context(), experiment(w), o)
	if err != nil {
		t.Fatal(err)
	}
	return res.Workloads[0]
}

// scripted is a contender whose rounds report these costs, in turn.
func scripted(name string, costs ...float64) measure.Contender {
	round := 0
	return measure.Contender{Name: name, Run: func(r *measure.Round) {
		r.Report("cost", costs[round%len(costs)])
		round++
	}}
}

func untimed(name string, contenders ...measure.Contender) measure.Workload {
	return measure.Workload{Name: name, Ops: 1, Unit: "cost", Contenders: contenders}
}

func TestRoundsInterleaveAndRotate(t *testing.T) {
	var order string
	w := measure.Workload{Ops: 1, Goroutines: []int{1, 2}}
	for _, name := range []string{"a", "b", "c"} {
		w.Contenders = append(w.Contenders, measure.Contender{Name: name, Run: func(r *measure.Round) {
			order += fmt.Sprint(name, r.Goroutines, " ")
		}})
	}
	measureWorkload(t, w, measure.Options{Rounds: 3})
	if want := "a1 b1 c1 a2 b2 c2 b1 c1 a1 b2 c2 a2 c1 a1 b1 c2 a2 b2 "; order != want {
		t.Errorf("got  %s\nwant %s", order, want)
	}
}

func TestRatioCancelsSlowSpells(t *testing.T) {
	rows := measureWorkload(t, untimed("w",
		scripted("base", 30, 300, 30, 90, 30, 60, 30, 30, 3000),
		scripted("fast", 10, 100, 10, 30, 10, 20, 10, 10, 10),
		scripted("free", 0),
	), measure.Options{Rounds: 9}).Cases[0].Rows
	if got, want := *rows[1].Ratio, (measure.Estimate{Median: 3, Lo: 3, Hi: 3}); got != want {
		t.Errorf("ratio %+v, want %+v", got, want)
	}
	if got, want := rows[0].Metric("cost").Estimate, (measure.Estimate{Median: 30, Lo: 30, Hi: 300}); got != want {
		t.Errorf("baseline %+v, want %+v", got, want)
	}
	if rows[0].Ratio != nil || rows[2].Ratio != nil {
		t.Error("the baseline, or a figure of zero, has a ratio")
	}
}

func TestIntervalNeedsMinRounds(t *testing.T) {
	for _, rounds := range []int{1, measure.MinRounds - 1, measure.MinRounds} {
		m := measureWorkload(t, untimed("w", scripted("a", 1, 2, 3)), measure.Options{Rounds: rounds}).Cases[0].Rows[0].Metric("cost")
		if m.Rough != (rounds < measure.MinRounds) || math.IsInf(m.Hi-m.Lo, 0) {
			t.Errorf("%d rounds: %+v", rounds, m.Estimate)
		}
	}
}

func TestCalibrationFillsTheRound(t *testing.T) {
	const target = 20 * time.Millisecond
	for _, cost := range []struct{ fixed, perOp time.Duration }{{0, 5}, {time.Millisecond, 5}, {15 * time.Millisecond, 5}, {0, 3 * time.Millisecond}, {0, time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			w := measure.Workload{Goroutines: []int{1}, Contenders: []measure.Contender{{Name: "a", Run: func(r *measure.Round) {
				r.Time(func() { time.Sleep(cost.fixed + time.Duration(r.N)*cost.perOp) })
			}}}}
			ops := measureWorkload(t, w, measure.Options{Time: target, Rounds: 1}).Cases[0].Rows[0].Ops
			if work := time.Duration(ops) * cost.perOp; work < target/4 || work > max(2*target, cost.perOp) {
				t.Errorf("%+v: a round of %d operations works for %v", cost, ops, work)
			}
		})
	}
}

func TestCalibrationSurvivesAStall(t *testing.T) {
	const target, perOp = 20 * time.Millisecond, 5
	for stalled := range 4 {
		synctest.Test(t, func(t *testing.T) {
			call := 0
			w := measure.Workload{Goroutines: []int{1}, Contenders: []measure.Contender{{Name: "a", Run: func(r *measure.Round) {
				if call++; call-1 == stalled {
					r.Time(func() { time.Sleep(3 * target) })
				}
				r.Time(func() { time.Sleep(time.Duration(r.N) * perOp) })
			}}}}
			ops := measureWorkload(t, w, measure.Options{Time: target, Rounds: 1}).Cases[0].Rows[0].Ops
			if work := time.Duration(ops) * perOp; work < target/4 {
				t.Errorf("after a stall in call %d, a round works for %v", stalled, work)
			}
		})
	}
}

func TestSeriesHasTheMedianOfEachPoint(t *testing.T) {
	ys := []float64{1, 100, 2}
	w := untimed("w", measure.Contender{Name: "a", Run: func(r *measure.Round) {
		r.Point(0, ys[0])
		r.Point(1, -ys[0])
		ys = ys[1:]
	}})
	got := measureWorkload(t, w, measure.Options{Rounds: 3}).Cases[0].Rows[0].Series
	if want := []measure.Point{{0, 2}, {1, -2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCases(t *testing.T) {
	flags := measure.Options{Procs: []int{3, 1, 3}, Goroutines: []int{7}}
	for _, c := range []struct {
		name string
		w    measure.Workload
		o    measure.Options
		want string // procs, goroutines and parameter of each case
	}{
		{"one goroutine a processor", measure.Workload{Procs: []int{2, 5}}, measure.Options{}, "2/2/0 5/5/0 "},
		{"flags replace", measure.Workload{Procs: []int{2}, Goroutines: []int{4}}, flags, "1/7/0 3/7/0 "},
		{"fixed", measure.Workload{Procs: []int{2}, Goroutines: []int{4}, FixedProcs: true, FixedGoroutines: true}, flags, "2/4/0 "},
		{"sweep", measure.Workload{Procs: []int{1}, Sweep: measure.Sweep{Name: "size", Values: []int{8, 64}}}, measure.Options{}, "1/1/8 1/1/64 "},
	} {
		var got string
		before, steps := runtime.GOMAXPROCS(0), 0
		c.w.Ops, c.o.Rounds, c.o.Progress = 1, 1, func(string) { steps++ }
		c.w.Contenders = []measure.Contender{{Name: "a", Run: func(r *measure.Round) {
			got += fmt.Sprintf("%d/%d/%d ", runtime.GOMAXPROCS(0), r.Goroutines, r.Param)
		}}}
		measureWorkload(t, c.w, c.o)
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if want := c.o.Steps(experiment(c.w)); steps != want {
			t.Errorf("%s: %d steps, but %d announced", c.name, steps, want)
		}
		if after := runtime.GOMAXPROCS(0); after != before {
			t.Errorf("%s: GOMAXPROCS left at %d, not %d", c.name, after, before)
		}
	}
}

func TestWorkloadLimitsRounds(t *testing.T) {
	w := untimed("w", scripted("a", 1))
	w.Rounds = 3
	for asked, want := range map[int]int{1: 1, 9: 3} {
		if got := len(measureWorkload(t, w, measure.Options{Rounds: asked}).Cases[0].Rows[0].Metric("cost").Rounds); got != want {
			t.Errorf("asked for %d rounds: got %d, want %d", asked, got, want)
		}
	}
}

func TestPatternsKeepTheBaseline(t *testing.T) {
	base, a, b := scripted("base", 1), scripted("a1", 1), scripted("b1", 1)
	e := experiment(untimed("yes", base, a, b), untimed("yes-but-no-b", base, a), untimed("no", base, a, b))
	res, err := measure.Run(t.Context(), e, measure.Options{Rounds: 1, Workloads: regexp.MustCompile("yes"), Contenders: regexp.MustCompile("b1")})
	if err != nil || len(res.Workloads) != 1 {
		t.Fatalf("%d workloads, error %v", len(res.Workloads), err)
	}
	if c := res.Workloads[0].Cases[0]; len(c.Rows) != 2 || c.Row("base") == nil || c.Row("b1") == nil {
		t.Errorf("rows %+v", c.Rows)
	}
}

func TestFailureNamesTheContenderAndKeepsEarlierWorkloads(t *testing.T) {
	for want, run := range map[string]func(*measure.Round){
		"e/bad/x: disk full":     func(r *measure.Round) { r.Check(errors.New("disk full")); r.Check(errors.New("later")) },
		"e/bad/x: reported NaN":  func(r *measure.Round) { r.Report("cost", math.NaN()) },
		"e/bad/x: reported +Inf": func(r *measure.Round) { r.Point(0, math.Inf(1)) },
		"e/bad/x timed nothing":  func(*measure.Round) {},
	} {
		bad := measure.Workload{Name: "bad", Contenders: []measure.Contender{{Name: "x", Run: run}}}
		res, err := measure.Run(t.Context(), experiment(untimed("good", scripted("a", 1)), bad), measure.Options{Rounds: 1, Time: time.Millisecond})
		if err == nil || !strings.HasPrefix(err.Error(), want) || len(res.Workloads) != 1 {
			t.Errorf("got %d workloads and %v, want 1 and %s", len(res.Workloads), err, want)
		}
	}
}

func TestInterruptAbandonsAStuckRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		unstick := make(chan struct{})
		defer close(unstick)
		stuck := measure.Contender{Name: "x", Run: func(*measure.Round) { cancel(); <-unstick }}
		res, err := measure.Run(ctx, experiment(untimed("good", scripted("a", 1)), untimed("stuck", stuck)), measure.Options{Rounds: 1})
		if !errors.Is(err, context.Canceled) || len(res.Workloads) != 1 {
			t.Errorf("got %d workloads and %v", len(res.Workloads), err)
		}
	})
}

func TestValidate(t *testing.T) {
	a := scripted("a b", 1)
	strayClaim := experiment(untimed("w", a))
	strayClaim.Claims = []measure.Claim{{Of: measure.Ref{Workload: "w", Contender: "a b"}, Over: measure.Ref{Workload: "w", Contender: "z"}}}
	for want, e := range map[string]*measure.Experiment{
		"space or slash":   experiment(untimed("a/b", a)),
		"two workloads":    experiment(untimed("w", a), untimed("w", a)),
		"no contenders":    experiment(untimed("w")),
		"two contenders":   experiment(untimed("w", a, scripted("a, b", 1))),
		"lacks a Name":     experiment(untimed("w", measure.Contender{Name: "a"})),
		`no contender "z"`: strayClaim,
	} {
		if err := e.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
