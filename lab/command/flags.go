package command

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

// The defaults fit every experiment into a few minutes. Nine rounds are
// the fewest whose interval can leave out the best and the worst.
const (
	defaultTime   = 20 * time.Millisecond
	defaultRounds = 9
)

// Beyond these, a typing error would exhaust threads or memory.
const (
	maxProcs      = 1024
	maxGoroutines = 100_000
	maxRounds     = 10_000
)

const usage = `Usage: lab [flags] [experiment ...]

Measures percore against its peers on this machine. With no experiment named it
runs all of them, in a few minutes.

`

// A request is a parsed command line.
type request struct {
	measure.Options
	experiments []measure.Experiment
	format      report.Format
	page        string // file
	charts      string // directory
	list        bool
}

func (r *request) flagSet() *flag.FlagSet {
	r.Time, r.Rounds, r.format = defaultTime, defaultRounds, report.Formats[0]
	fs := flag.NewFlagSet("lab", flag.ContinueOnError)
	fs.SetOutput(io.Discard)
	fs.BoolVar(&r.list, "list", false, "name the experiments and their workloads, and exit")
	fs.Func("procs", "GOMAXPROCS values, as a `list` such as 1,2,4 (default: each workload's own)", counts(&r.Procs, maxProcs))
	fs.Func("goroutines", "goroutine counts, as a `list` such as 1,10,1000 (default: each workload's own)", counts(&r.Goroutines, maxGoroutines))
	fs.Func("time", fmt.Sprintf("`duration` of a round (default %v, or a workload's own number of operations)", defaultTime), func(s string) (err error) {
		if r.Time, err = time.ParseDuration(s); err != nil || r.Time <= 0 {
			return errors.New("want a positive duration, such as 100ms")
		}
		r.TimeIsChosen = true
		return nil
	})
	fs.Func("rounds", fmt.Sprintf("`number` of rounds; an interval needs 6 (default %d)", defaultRounds), func(s string) (err error) {
		r.Rounds, err = parseCount(s, maxRounds)
		return err
	})
	fs.Func("run", "run only the workloads that match `regexp`", pattern(&r.Workloads))
	fs.Func("only", "run only the contenders that match `regexp`, and the baseline", pattern(&r.Contenders))
	formats := names(report.Formats, func(f report.Format) string { return f.Name })
	fs.Func("format", "`format` of standard output: "+strings.Join(formats, ", ")+" (default "+formats[0]+")", func(s string) error {
		i := slices.Index(formats, s)
		if i < 0 {
			return errors.New(choices(formats))
		}
		r.format = report.Formats[i]
		return nil
	})
	fs.StringVar(&r.page, "html", "", "also write a self-contained page to `file`")
	fs.StringVar(&r.charts, "svg", "", "also write each of the page's charts to `dir`")
	fs.StringVar(&r.Profiles, "profile", "", "write each contender's CPU and mutex profiles to `dir`, and report its share of CPU in locks and atomics")
	return fs
}

func printUsage(out io.Writer) {
	fs := new(request).flagSet()
	fs.SetOutput(out)
	fmt.Fprint(out, usage)
	fs.PrintDefaults()
}

// parse reads flags and experiments' names, in any order. Its errors take one line.
func parse(args []string, all []measure.Experiment) (*request, error) {
	r := new(request)
	fs := r.flagSet()
	known := names(all, func(e measure.Experiment) string { return e.Name })
	var picked []int
	for {
		if err := fs.Parse(args); err != nil {
			return nil, withFlagChoices(err, fs)
		}
		if fs.NArg() == 0 {
			break
		}
		i := slices.Index(known, fs.Arg(0))
		if i < 0 {
			return nil, fmt.Errorf("unknown experiment %q: %s", fs.Arg(0), choices(known))
		}
		if !slices.Contains(picked, i) {
			picked, r.experiments = append(picked, i), append(r.experiments, all[i])
		}
		args = fs.Args()[1:]
	}
	if picked == nil {
		r.experiments = slices.Clone(all)
	}
	return r, r.dropUnmatched()
}

func withFlagChoices(err error, fs *flag.FlagSet) error {
	if !strings.HasPrefix(err.Error(), "flag provided but not defined") {
		return err
	}
	var flags []string
	fs.VisitAll(func(f *flag.Flag) { flags = append(flags, "-"+f.Name) })
	return fmt.Errorf("%w: %s", err, choices(flags))
}

// dropUnmatched drops the experiments in which -run and -only match nothing.
// It is an error if that is all of them.
func (r *request) dropUnmatched() error {
	var workloads, contenders []string
	for _, e := range r.experiments {
		for _, w := range e.Workloads {
			workloads = append(workloads, w.Name)
			if r.Workloads == nil || r.Workloads.MatchString(w.Name) {
				contenders = append(contenders, names(w.Contenders, func(c measure.Contender) string { return strconv.Quote(c.Name) })...)
			}
		}
	}
	r.experiments = slices.DeleteFunc(r.experiments, func(e measure.Experiment) bool { return r.Steps(&e) == 0 })
	switch {
	case len(r.experiments) > 0:
		return nil
	case len(contenders) == 0:
		return fmt.Errorf("-run %q matches no workload: %s", r.Workloads, choices(workloads))
	}
	return fmt.Errorf("-only %q matches no contender: %s", r.Contenders, choices(contenders))
}

func counts(dst *[]int, most int) func(string) error {
	return func(list string) error {
		*dst = nil
		for s := range strings.SplitSeq(list, ",") {
			n, err := parseCount(strings.TrimSpace(s), most)
			if err != nil {
				return fmt.Errorf("%w, or several with commas between them", err)
			}
			*dst = append(*dst, n)
		}
		return nil
	}
}

func parseCount(s string, most int) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("want a number from 1 to %d", most)
	}
	return n, nil
}

func pattern(dst **regexp.Regexp) func(string) error {
	return func(s string) (err error) {
		*dst, err = regexp.Compile(s)
		return err
	}
}

func names[T any](items []T, name func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	return all
}

// choices lists each of the valid values once.
func choices(valid []string) string {
	var distinct []string
	for _, v := range valid {
		if !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	return "choose from " + strings.Join(distinct, ", ")
}
