// Package report presents the lab's results.
package report

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/percore/percore/lab/measure"
)

// Table writes one experiment as text.
func Table(out io.Writer, r *measure.Result) {
	for _, w := range r.Workloads {
		for _, c := range w.Cases {
			fmt.Fprintf(out, "\n%s/%s %s procs=%d\n", r.Name, w.Name, w.Label(c), c.Procs)
			t := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, row := range c.Rows {
				fmt.Fprintf(t, "  %s\t", row.Contender)
				if e := row.Ratio; e != nil {
					fmt.Fprintf(t, "%.2f× [%.2f, %.2f]", e.Median, e.Lo, e.Hi)
				}
				for _, m := range row.Metrics {
					fmt.Fprintf(t, "\t%.4g %s", m.Median, m.Unit)
				}
				if row.Series != nil {
					fmt.Fprintf(t, "\t%.4g", row.Series)
				}
				fmt.Fprintln(t)
			}
			t.Flush()
		}
	}
	for _, f := range r.Findings {
		fmt.Fprintf(out, "%s: %s (%+v)\n", f.Text, f.Verdict, f.Measured)
	}
	for _, n := range r.Notes {
		fmt.Fprintln(out, n)
	}
}
