// Command scale is "sim scale". Only the build that sim makes of it can work.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"text/tabwriter"

	"github.com/percore/percore/internal/scaling"
	"github.com/percore/percore/tests/sim/machine"
)

const (
	maxProcs = 128

	// The places where a workload waits most are named for so many processors, or for
	// the most if that is fewer. Those below a share of the time are left out.
	waitsProcs, shownWaits, leastShare = 64, 3, 0.01
)

var (
	flags     = flag.NewFlagSet("sim scale", flag.ExitOnError)
	pattern   = flags.String("run", "", "model only the workloads that match `regexp`")
	mostProcs = flags.Int("procs", maxProcs, "double the processors up to this `number`")
	moveCost  = flags.Float64("move", 0, "`nanoseconds` for a cache line to move, in place of the fitted cost")
	toMeasure = flags.Bool("measure", false, "first run the lab's sweep on this machine, fit the costs to 1 and 2 cores, and compare")
	chartPath = flags.String("svg", "", "also draw a chart in `file`")
)

// A curve is one workload's predictions, by number of processors.
type curve struct {
	workload    scaling.Workload
	predictions []prediction
}

func main() {
	log.SetFlags(0)
	_ = flags.Parse(os.Args[1:]) // it exits
	if err := run(os.Stdout); err != nil {
		log.Fatal("sim scale: ", err)
	}
}

func run(out io.Writer) error {
	workloads, err := checkFlags()
	if err != nil {
		return err
	}
	c := fitted
	c.move = cmp.Or(*moveCost, c.move)
	if *toMeasure {
		measured, cpu, err := measure(scaling.Workloads())
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "Measured on: %s. Fitting the model to it takes a minute or two.\n\n", cpu)
		if c, err = fit(measured, *moveCost); err != nil {
			return err
		}
		if err := compare(out, measured, c); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "A MODEL, not a measurement. Costs in ns: step %.3g, atomic %.3g, copied line %.3g, move %.3g.\n\n", c.step, c.atomic, c.copyLine, c.move)

	var procs []int
	for n := 1; n <= *mostProcs; n *= 2 {
		procs = append(procs, n)
	}
	closeUp := slices.Index(procs, min(waitsProcs, procs[len(procs)-1]))
	var curves []curve
	for _, w := range workloads {
		predictions := make([]prediction, len(procs))
		for i, n := range procs {
			if predictions[i], err = predict(w, n, c, i == closeUp); err != nil {
				return fmt.Errorf("%s on %d processors: %w", w.Name, n, err)
			}
		}
		curves = append(curves, curve{w, predictions})
	}
	if err := printTables(out, procs, closeUp, curves); err != nil || *chartPath == "" {
		return err
	}
	return drawChart(*chartPath, procs, curves)
}

// checkFlags returns the chosen workloads.
func checkFlags() (chosen []scaling.Workload, err error) {
	re, err := regexp.Compile(*pattern)
	switch {
	case err != nil:
		return nil, fmt.Errorf("-run: %w", err)
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; choose workloads with -run", flags.Arg(0))
	case *mostProcs < 2 || *mostProcs > maxProcs:
		return nil, fmt.Errorf("-procs must be from 2 to %d", maxProcs)
	case !(*moveCost >= 0 && *moveCost <= 10_000):
		return nil, errors.New("-move must be from 0 to 10000")
	case *chartPath != "" && filepath.Ext(*chartPath) != ".svg":
		return nil, errors.New("-svg needs a file name that ends in .svg")
	}
	var names []string
	for _, w := range scaling.Workloads() {
		if names = append(names, w.Name); re.MatchString(w.Name) {
			chosen = append(chosen, w)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("-run %q matches none of %v", *pattern, names)
	}
	return chosen, nil
}

// printTables prints the curves, and more of them at one index of procs.
func printTables(out io.Writer, procs []int, closeUp int, curves []curve) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "million a second")
	for _, n := range procs {
		fmt.Fprintf(table, "\t%d", n)
	}
	fmt.Fprintf(table, "\t%d over 1\n", procs[closeUp])
	for _, c := range curves {
		fmt.Fprint(table, c.workload.Name)
		for _, p := range c.predictions {
			fmt.Fprintf(table, "\t%.1f", p.perSecond/1e6)
		}
		fmt.Fprintf(table, "\t%.2f\n", c.predictions[closeUp].perSecond/c.predictions[0].perSecond)
	}
	fmt.Fprintf(table, "\nWhere %d processors wait, as shares of all their time:\n\n", procs[closeUp])
	for _, c := range curves {
		p := c.predictions[closeUp]
		longest := p.profile.longest()
		for _, w := range longest[:min(len(longest), shownWaits)] {
			if share := float64(p.profile.waits[w]) / float64(machine.Span(p.took)) / float64(procs[closeUp]); share >= leastShare {
				fmt.Fprintf(table, "%s\t%.0f%%\t%s\t%s\n", c.workload.Name, 100*share, w.place, w.what)
			}
		}
	}
	return table.Flush()
}
