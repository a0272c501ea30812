package report

import (
	"fmt"
	"io"

	"golang.org/x/perf/benchfmt"

	"github.com/percore/percore/lab/measure"
)

func beginBench(out io.Writer, r *Report) error {
	m := r.Machine
	_, err := fmt.Fprintf(out, "goos: %s\ngoarch: %s\ncpu: %s\n", m.OS, m.Arch, m.CPU)
	return err
}

// writeBench writes a line for each round, so that benchstat can do its own
// statistics. The keys in a name are for its -row, -col and -filter flags.
func writeBench(out io.Writer, r *measure.Result) error {
	bench := benchfmt.NewWriter(out)
	for _, w := range r.Workloads {
		for _, c := range w.Cases {
			for _, row := range c.Rows {
				name := fmt.Sprintf("Lab/experiment=%s/workload=%s/%s/contender=%s-%d",
					r.Name, w.Name, w.Label(c), measure.Slug(row.Contender), c.Procs)
				for _, values := range byRound(row) {
					if err := bench.Write(&benchfmt.Result{Name: []byte(name), Iters: row.Ops, Values: values}); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func byRound(row *measure.Row) [][]benchfmt.Value {
	var rounds [][]benchfmt.Value
	for _, m := range row.Metrics {
		for i, v := range m.Rounds {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], benchfmt.Value{Value: v, Unit: m.Unit})
		}
	}
	return rounds
}
