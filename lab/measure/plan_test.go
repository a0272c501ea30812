package measure_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/lab/measure"
)

func TestOnlyAChosenTimeReplacesDefaultOps(t *testing.T) {
	sleeper := measure.Contender{Name: "sleeper", Run: func(r *measure.Round) {
		r.Time(func() { time.Sleep(time.Duration(r.N) * time.Millisecond) })
	}}
	for _, c := range []struct {
		isDefault, chosen bool
		want              int
	}{{true, false, 7}, {false, true, 7}, {true, true, 100}} {
		synctest.Test(t, func(t *testing.T) {
			e := measure.Experiment{Name: "e", Workloads: []measure.Workload{{
				Name: "w", Goroutines: []int{1}, Ops: 7, OpsIsDefault: c.isDefault, Contenders: []measure.Contender{sleeper},
			}}}
			res, err := measure.Run(t.Context(), &e, measure.Options{Rounds: 1, Time: 100 * time.Millisecond, TimeIsChosen: c.chosen})
			if err != nil {
				t.Fatal(err)
			}
			if got := res.Workloads[0].Cases[0].Rows[0].Ops; got != c.want {
				t.Errorf("%+v: %d operations", c, got)
			}
		})
	}
}
