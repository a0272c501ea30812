// Package command is the lab's command line.
package command

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

// Exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130 // what shells report for Ctrl-C
)

// Main runs the command on the given experiments, and exits.
func Main(experiments ...measure.Experiment) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], experiments, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, all []measure.Experiment, stdout, stderr io.Writer) (status int) {
	r, err := parse(args, all)
	if errors.Is(err, flag.ErrHelp) {
		printUsage(stdout)
		return exitOK
	}
	if err == nil && r.list {
		list(stdout, r.experiments)
		return exitOK
	}
	if err == nil {
		err = r.prepareOutputs()
	}
	if err != nil {
		fmt.Fprintln(stderr, "lab:", err)
		return exitUsage
	}
	s := session{request: r, stdout: stdout, stderr: stderr}
	if err := s.run(ctx); err != nil {
		fmt.Fprintln(stderr, "lab:", err)
		return exitFailed
	}
	return s.status
}

func list(out io.Writer, experiments []measure.Experiment) {
	t := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, e := range experiments {
		workloads := names(e.Workloads, func(w measure.Workload) string { return w.Name })
		fmt.Fprintf(t, "%s\t%s\n\t  workloads: %s\n", e.Name, e.Title, strings.Join(workloads, ", "))
	}
	t.Flush()
}

// prepareOutputs finds a bad path now, not after minutes of measuring.
func (r *request) prepareOutputs() error {
	if r.page != "" {
		if err := checkWritable(r.page); err != nil {
			return fmt.Errorf("-html: %w", err)
		}
	}
	for _, out := range []struct{ flag, dir string }{{"-svg", r.charts}, {"-profile", r.Profiles}} {
		if out.dir == "" {
			continue
		}
		if err := os.MkdirAll(out.dir, 0o777); err != nil {
			return fmt.Errorf("%s: %w", out.flag, err)
		}
	}
	return nil
}

// checkWritable leaves the file as it was, or absent.
func checkWritable(path string) error {
	_, err := os.Lstat(path)
	absent := errors.Is(err, os.ErrNotExist)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	f.Close()
	if absent {
		return os.Remove(path)
	}
	return nil
}

// A session carries out a request.
type session struct {
	*request
	stdout, stderr io.Writer
	report         report.Report
	status         int
}

// run returns an error only if it cannot write. An experiment that fails is a
// warning in the report and a status, and the others still run.
func (s *session) run(ctx context.Context) error {
	s.report = report.Report{
		Machine: report.ThisMachine(), Started: time.Now().Truncate(time.Second),
		Rounds: s.Rounds, RoundTime: s.Time, Experiments: []*measure.Result{},
	}
	s.warnOfSettings()
	if err := s.format.Begin(s.stdout, &s.report); err != nil {
		return err
	}
	progress := newProgress(s.stderr, s.request)
	for _, e := range s.experiments {
		s.Progress = func(workload string) { progress.step(e.Name + "/" + workload) }
		result, err := s.measure(ctx, &e)
		progress.hide()
		if result != nil && len(result.Workloads) > 0 {
			s.report.Experiments = append(s.report.Experiments, result)
			if err := s.format.Experiment(s.stdout, result); err != nil {
				return err
			}
			s.warnOfOneCore(result)
		}
		if ctx.Err() != nil {
			s.status = exitInterrupted
			s.warn("Interrupted in %s: only the workloads that finished are shown.", e.Name)
			break
		}
		if err != nil {
			s.status = exitFailed
			s.warn("An experiment failed: %v", err)
		}
	}
	return errors.Join(s.format.End(s.stdout, &s.report), s.writeFiles())
}

// measure has a scratch directory only while it prints nothing, so that a
// closed pipe, which ends the process, leaves none behind.
func (s *session) measure(ctx context.Context, e *measure.Experiment) (result *measure.Result, err error) {
	options := s.Options
	if options.Scratch, err = os.MkdirTemp("", "percore-lab-"); err != nil {
		return nil, err
	}
	result, err = measure.Run(ctx, e, options)
	return result, errors.Join(err, os.RemoveAll(options.Scratch))
}

func (s *session) warnOfSettings() {
	procs, cores := runtime.GOMAXPROCS(0), s.report.Machine.Cores
	if s.Procs != nil {
		procs = slices.Max(s.Procs)
	}
	if procs > cores {
		s.warn("GOMAXPROCS %d exceeds this machine's cores (%d): processors take turns, so the figures say nothing about a larger machine.", procs, cores)
	}
	if s.Rounds < measure.MinRounds {
		s.warn("Fewer than %d rounds give no intervals, and so no verdicts.", measure.MinRounds)
	}
}

func (s *session) warnOfOneCore(r *measure.Result) {
	var workloads []string
	for _, w := range r.Workloads {
		if slices.ContainsFunc(w.Cases, func(c *measure.Case) bool { return c.OneCore }) {
			workloads = append(workloads, w.Name)
		}
	}
	if workloads != nil {
		s.warn("In %s (%s), goroutines hardly ran side by side, which hides contention. Is the machine busy?", r.Name, strings.Join(workloads, ", "))
	}
}

func (s *session) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	s.report.Warnings = append(s.report.Warnings, warning)
	fmt.Fprintln(s.stderr, "lab: warning:", warning)
}

func (s *session) writeFiles() error {
	if len(s.report.Experiments) == 0 {
		return nil // an empty page should not replace an earlier one
	}
	if s.charts != "" {
		if err := report.WriteCharts(s.charts, &s.report); err != nil {
			return err
		}
	}
	if s.page == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.WritePage(&page, &s.report); err != nil {
		return err
	}
	return os.WriteFile(s.page, page.Bytes(), 0o666)
}
