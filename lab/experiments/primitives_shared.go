package experiments

import (
	"math"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/pools"
)

// halfTheEffect is the range in which a published ratio counts as repeated:
// it lies on the same side of 1, and at least half as far from it.
func halfTheEffect(published float64) measure.Range {
	bound := math.Round((1+published)/2*100) / 100
	if published < 1 {
		return measure.AtMost(bound)
	}
	return measure.AtLeast(bound)
}

// churning returns contenders that run Get and Put on each design.
func churning(published map[string]float64, designs ...pools.Design) (contenders []measure.Contender) {
	for _, d := range designs {
		contenders = append(contenders, measure.Contender{
			Name: d.Name, Published: published[d.Name], Ours: d.Name == "pool.Pool",
			Run: func(r *measure.Round) {
				p := d.New()
				r.Parallel(func(_, n int) { p.Churn(n) })
			},
		})
	}
	return contenders
}

// figuresOf returns a function that names a contender's figure in a workload.
// An empty unit is the workload's own.
func figuresOf(workload, unit string) func(contender string) measure.Ref {
	return func(contender string) measure.Ref {
		return measure.Ref{Workload: workload, Contender: contender, Unit: unit}
	}
}
