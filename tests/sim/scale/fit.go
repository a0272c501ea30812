package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/percore/percore/internal/scaling"
)

const (
	// fitProcs is the most processors whose measurements the costs are fitted to. The
	// others test the model.
	fitProcs = 2
	// fitTries is how many sets of costs are tried. The error hardly falls after that.
	fitTries = 120
)

// A measurement is the lab's median for one workload on so many real processors.
type measurement struct {
	workload  scaling.Workload
	procs     int
	perSecond float64
}

// measure runs the lab's sweep on this machine.
func measure(workloads []scaling.Workload) (all []measurement, cpu string, err error) {
	lab := exec.Command("go", "run", "github.com/percore/percore/lab", "scaling", "-rounds", "21", "-format", "json")
	lab.Stderr = os.Stderr
	out, err := lab.Output()
	if err != nil {
		return nil, "", fmt.Errorf("running the lab: %w", err)
	}
	var report struct {
		Machine     struct{ CPU string }
		Experiments []struct {
			Workloads []struct {
				Cases []struct {
					Procs      int
					Contenders []labRow
				}
			}
		}
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return nil, "", fmt.Errorf("reading the lab's report: %w", err)
	}
	for _, w := range workloads {
		for _, group := range report.Experiments[0].Workloads {
			for _, c := range group.Cases {
				for _, row := range c.Contenders {
					if row.Name == w.Name && c.Procs <= maxProcs {
						all = append(all, measurement{w, c.Procs, row.perSecond()})
					}
				}
			}
		}
	}
	return all, report.Machine.CPU, nil
}

type labRow struct {
	Name    string
	Metrics []struct {
		Unit   string
		Median float64
	}
}

func (r labRow) perSecond() float64 {
	for _, m := range r.Metrics {
		if m.Unit == "ns/op" {
			return 1e9 / m.Median
		}
	}
	return math.NaN()
}

// fit returns the costs that make the squares of log(model/measured) least. It
// searches among their logarithms, which keeps them positive. A move that is not zero is
// taken as given.
func fit(measured []measurement, move float64) (costs, error) {
	toCosts := func(x []float64) costs {
		return costs{math.Exp(x[0]), math.Exp(x[1]), math.Exp(x[2]), cmp.Or(move, math.Exp(x[3]))}
	}
	var failure error
	problem := optimize.Problem{Func: func(x []float64) (sum float64) {
		for _, m := range measured {
			if m.procs <= fitProcs && failure == nil {
				var p prediction
				p, failure = predict(m.workload, m.procs, toCosts(x), false)
				sum += math.Pow(math.Log(p.perSecond/m.perSecond), 2)
			}
		}
		return sum
	}}
	start := []float64{math.Log(fitted.step), math.Log(fitted.atomic), math.Log(fitted.copyLine), math.Log(fitted.move)}
	best, err := optimize.Minimize(problem, start, &optimize.Settings{FuncEvaluations: fitTries}, &optimize.NelderMead{SimplexSize: 0.5})
	if failure != nil || err != nil {
		return costs{}, fmt.Errorf("fitting the costs: %w", errors.Join(failure, err))
	}
	return toCosts(best.X), nil
}

// compare prints the model beside each measurement.
func compare(out io.Writer, measured []measurement, c costs) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "million a second\tprocessors\tmeasured\tmodel\tmodel/measured\t")
	var factors []float64 // by which the model is off, either way
	for _, m := range measured {
		p, err := predict(m.workload, m.procs, c, false)
		if err != nil {
			return err
		}
		ratio, note := p.perSecond/m.perSecond, "not fitted"
		if m.procs <= fitProcs {
			factors, note = append(factors, max(ratio, 1/ratio)), ""
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.2f\t%s\n", m.workload.Name, m.procs, m.perSecond/1e6, p.perSecond/1e6, ratio, note)
	}
	fmt.Fprintf(table, "\nOn the fitted rows the model is off by a factor of %.2f (geometric mean), and of %.2f at most.\n\n",
		stat.GeometricMean(factors, nil), slices.Max(factors))
	return table.Flush()
}
