package measure_test

import (
	"math"
	"testing"

	"github.com/percore/percore/lab/measure"
)

func TestVerdicts(t *testing.T) {
	ref := func(contender string) measure.Ref { return measure.Ref{Workload: "w", Contender: contender} }
	slow, fast := ref("slow"), ref("fast") // 2 to 4 times apart
	for _, c := range []struct {
		name   string
		claim  measure.Claim
		rounds int
		want   measure.Verdict
	}{
		{"inside", measure.Claim{Of: slow, Over: fast, Holds: measure.AtLeast(2)}, 9, measure.Holds},
		{"between", measure.Claim{Of: slow, Over: fast, Holds: measure.Between(1, 4)}, 9, measure.Holds},
		{"below", measure.Claim{Of: slow, Over: fast, Holds: measure.AtLeast(5)}, 9, measure.DoesNotHold},
		{"above", measure.Claim{Of: slow, Over: fast, Holds: measure.AtMost(1.5)}, 9, measure.DoesNotHold},
		{"across", measure.Claim{Of: slow, Over: fast, Holds: measure.AtLeast(2.5)}, 9, measure.TooNoisy},
		{"few rounds", measure.Claim{Of: slow, Over: fast, Holds: measure.AtLeast(1)}, 3, measure.TooNoisy},
		{"one figure", measure.Claim{Of: fast, Holds: measure.Between(9, 11)}, 9, measure.Holds},
		{"no such case", measure.Claim{Of: measure.Ref{Workload: "w", Contender: "fast", Goroutines: 77}}, 9, measure.NotMeasured},
		{"no such unit", measure.Claim{Of: measure.Ref{Workload: "w", Contender: "fast", Unit: "x"}}, 9, measure.NotMeasured},
	} {
		w := untimed("w", scripted("slow", 20, 30, 40), scripted("fast", 10))
		w.Goroutines = []int{1}
		e := experiment(w)
		e.Claims = []measure.Claim{c.claim}
		res, err := measure.Run(t.Context(), e, measure.Options{Rounds: c.rounds})
		if err != nil {
			t.Fatal(err)
		}
		if got := res.Findings[0].Verdict; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRefMeansTheLastMatchingCase(t *testing.T) {
	w := untimed("w", measure.Contender{Name: "a", Run: func(r *measure.Round) { r.Report("cost", float64(10*r.Procs+r.Goroutines)) }})
	w.Procs, w.Goroutines = []int{2, 1}, []int{3, 4}
	res := measure.Result{Workloads: []*measure.WorkloadResult{measureWorkload(t, w, measure.Options{Rounds: 1})}}
	for want, ref := range map[float64]measure.Ref{24: {}, 14: {Procs: 1}, 23: {Goroutines: 3}} {
		ref.Workload, ref.Contender = "w", "a"
		if got := res.Metric(ref).Median; got != want {
			t.Errorf("%+v: got %v, want %v", ref, got, want)
		}
	}
}

func TestShareHasWilsonsInterval(t *testing.T) {
	got := measure.Share(10, 100)
	if got.Median != 10 || math.Abs(got.Lo-5.52) > 0.01 || math.Abs(got.Hi-17.44) > 0.01 {
		t.Errorf("got %+v, want 10 in [5.52, 17.44]", got)
	}
}

func TestRatioOfSharesSpansBothIntervals(t *testing.T) {
	row := func(name string, e measure.Estimate) *measure.Row {
		return &measure.Row{Contender: name, Metrics: []*measure.Metric{{Unit: measure.LockShare, Estimate: e, Rounds: []float64{e.Median}}}}
	}
	rows := []*measure.Row{row("a", measure.Estimate{Median: 60, Lo: 50, Hi: 70}), row("b", measure.Estimate{Median: 20, Lo: 10, Hi: 25})}
	res := measure.Result{Workloads: []*measure.WorkloadResult{{Name: "w", Unit: measure.LockShare, Cases: []*measure.Case{{Rows: rows}}}}}
	got := res.Ratio(measure.Ref{Workload: "w", Contender: "a"}, measure.Ref{Workload: "w", Contender: "b"})
	if want := (measure.Estimate{Median: 3, Lo: 2, Hi: 7}); *got != want {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}
