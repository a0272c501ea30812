// Package command is the lab's command line.
package command

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

// Main runs the command on the given experiments, and exits.
func Main(experiments ...measure.Experiment) {
	if err := run(experiments); err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(experiments []measure.Experiment) (err error) {
	var o measure.Options
	counts := func(dst *[]int) func(string) error {
		return func(s string) error {
			for field := range strings.SplitSeq(s, ",") {
				n, err := strconv.Atoi(field)
				if err != nil {
					return err
				}
				*dst = append(*dst, n)
			}
			return nil
		}
	}
	flag.DurationVar(&o.Time, "time", 20*time.Millisecond, "time per round")
	flag.IntVar(&o.Rounds, "rounds", 9, "rounds")
	flag.Func("procs", "GOMAXPROCS values", counts(&o.Procs))
	flag.Func("goroutines", "goroutine counts", counts(&o.Goroutines))
	flag.Func("run", "workloads", func(s string) (err error) { o.Workloads, err = regexp.Compile(s); return err })
	flag.Func("only", "contenders", func(s string) (err error) { o.Contenders, err = regexp.Compile(s); return err })
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if o.Scratch, err = os.MkdirTemp("", "percore-lab-"); err != nil {
		return err
	}
	defer os.RemoveAll(o.Scratch)
	for _, e := range experiments {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), e.Name) {
			continue
		}
		res, err := measure.Run(ctx, &e, o)
		report.Table(os.Stdout, res)
		if err != nil {
			return err
		}
	}
	return nil
}
