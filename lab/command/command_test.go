package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

// fake is an experiment whose contenders write a file and then call after.
func fake(name string, after func(*measure.Round)) measure.Experiment {
	run := func(r *measure.Round) {
		r.Time(func() { r.Check(os.WriteFile(filepath.Join(r.Dir(), "log"), nil, 0o666)) })
		after(r)
	}
	return measure.Experiment{Name: name, Title: "Title of " + name, Workloads: []measure.Workload{
		{Name: name + "-work", Ops: 1, Contenders: []measure.Contender{{Name: "base", Run: run}, {Name: "other", Run: run}}},
	}}
}

func nothing(*measure.Round) {}

var twoFakes = []measure.Experiment{fake("first", nothing), fake("second", nothing)}

type outcome struct {
	status         int
	stdout, stderr string
}

// lab runs the command, and checks that it leaves no temporary files.
func lab(ctx context.Context, t *testing.T, experiments []measure.Experiment, args ...string) outcome {
	t.Helper()
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	t.Setenv("TMP", tmp)
	var stdout, stderr strings.Builder
	status := run(ctx, args, experiments, &stdout, &stderr)
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		t.Errorf("%q left %v behind (%v)", args, left, err)
	}
	return outcome{status, stdout.String(), stderr.String()}
}

func (o outcome) report(t *testing.T) (r report.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
		t.Fatalf("%v in %+v", err, o)
	}
	return r
}

func TestBadUsageTakesOneLine(t *testing.T) {
	for args, want := range map[string]string{
		"third":                          `"third": choose from first, second`,
		"first -nope":                    "-nope: choose from -format, -goroutines",
		"-format xml":                    "choose from table, bench, json",
		"-procs 0":                       "from 1 to 1024",
		"-goroutines 1,,2":               "from 1 to 100000",
		"-rounds -1":                     "from 1 to 10000",
		"-time 5":                        "such as 100ms",
		"-time 0s":                       "positive duration",
		"-time":                          "needs an argument",
		"-run (":                         "missing closing )",
		"second -run first":              "matches no workload: choose from second-work",
		"-only nobody":                   `matches no contender: choose from "base", "other"`,
		"-html no/such/page.html":        "-html: open no/such/page.html",
		"-profile command_test.go/sub":   "-profile: mkdir command_test.go",
		"-svg command_test.go -rounds 1": "-svg: mkdir command_test.go",
	} {
		o := lab(t.Context(), t, twoFakes, strings.Fields(args)...)
		if o.status != exitUsage || o.stdout != "" || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: got %+v, want status 2 and one line with %q", args, o, want)
		}
	}
}

func TestListAndHelpMeasureNothing(t *testing.T) {
	experiments := []measure.Experiment{fake("first", func(*measure.Round) { t.Error("measured") })}
	for arg, want := range map[string]string{"-list": "first-work", "-help": "-profile dir"} {
		if o := lab(t.Context(), t, experiments, arg); o.status != exitOK || !strings.Contains(o.stdout, want) {
			t.Errorf("%s: got %+v, want %q", arg, o, want)
		}
	}
}

func TestFlagsAndNamesInAnyOrder(t *testing.T) {
	o := lab(t.Context(), t, twoFakes, "-rounds", "6", "second", "-procs=1", "first", "second", "-goroutines", "3,5", "--format", "json")
	var got string
	for _, e := range o.report(t).Experiments {
		for _, c := range e.Workloads[0].Cases {
			got += fmt.Sprintf("%s/%d/%d/%d ", e.Name, c.Procs, c.Goroutines, len(c.Rows[0].Metric(measure.Time).Rounds))
		}
	}
	if want := "second/1/3/6 second/1/5/6 first/1/3/6 first/1/5/6 "; got != want || o.status != exitOK || o.stderr != "" {
		t.Errorf("got %q, status %d and %q; want %q and silence", got, o.status, o.stderr, want)
	}
}

func TestWarnsOfMoreProcsThanCores(t *testing.T) {
	o := lab(t.Context(), t, twoFakes, "first", "-format=json", fmt.Sprint("-procs=1,", runtime.NumCPU()+1))
	if w := o.report(t).Warnings; len(w) != 1 || !strings.Contains(w[0], "exceeds") || !strings.Contains(o.stderr, w[0]) {
		t.Errorf("warnings %q, stderr %q", w, o.stderr)
	}
}

func TestOneCoreWarnsAndWithholdsVerdicts(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("nothing can run side by side")
	}
	asleep := func(r *measure.Round) { r.Parallel(func(_, _ int) { time.Sleep(time.Hour) }) }
	e := measure.Experiment{
		Name:      "e",
		Workloads: []measure.Workload{{Name: "w", Ops: 2, Procs: []int{1, 2}, Contenders: []measure.Contender{{Name: "a", Run: asleep}}}},
	}
	for procs := 1; procs <= 2; procs++ {
		e.Claims = append(e.Claims, measure.Claim{Of: measure.Ref{Workload: "w", Contender: "a", Procs: procs}, Holds: measure.AtLeast(0)})
	}
	var o outcome
	synctest.Test(t, func(t *testing.T) { o = lab(t.Context(), t, []measure.Experiment{e}, "-format=json") })
	f := o.report(t).Experiments[0].Findings
	if f[0].Verdict != measure.Holds || f[1].Verdict != measure.TooNoisy || !strings.Contains(o.stderr, "In e (w), goroutines hardly") {
		t.Errorf("verdicts %q and %q, stderr %q", f[0].Verdict, f[1].Verdict, o.stderr)
	}
}

func TestFailureDoesNotStopOtherExperiments(t *testing.T) {
	broken := fake("broken", func(r *measure.Round) { r.Check(errors.New("disk full")) })
	o := lab(t.Context(), t, []measure.Experiment{broken, twoFakes[1]})
	if o.status != exitFailed || !strings.Contains(o.stderr, "broken/broken-work/base: disk full") || !strings.Contains(o.stdout, "Title of second") {
		t.Errorf("got %+v", o)
	}
}

func TestInterruptPrintsWhatIsDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	experiments := []measure.Experiment{twoFakes[0], fake("cut", func(*measure.Round) { cancel() }), twoFakes[1]}
	o := lab(ctx, t, experiments, "-format=json")
	if r := o.report(t); o.status != exitInterrupted || len(r.Experiments) != 1 || !strings.Contains(o.stderr, "Interrupted in cut") {
		t.Errorf("got %+v", o)
	}
}

func TestInterruptBeforeAnyResultLeavesPagesAlone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	earlier, fresh := filepath.Join(t.TempDir(), "earlier.html"), filepath.Join(t.TempDir(), "fresh.html")
	if err := os.WriteFile(earlier, []byte("earlier"), 0o666); err != nil {
		t.Fatal(err)
	}
	lab(ctx, t, twoFakes, "-html", earlier)
	lab(ctx, t, twoFakes, "-html", fresh)
	if page, err := os.ReadFile(earlier); string(page) != "earlier" {
		t.Errorf("the earlier page is now %q (%v)", page, err)
	}
	if _, err := os.Stat(fresh); err == nil {
		t.Error("an empty page was left behind")
	}
}

func TestWritesPageChartsAndProfiles(t *testing.T) {
	dir := t.TempDir()
	o := lab(t.Context(), t, twoFakes, "first", "-time=1ms", "-html", filepath.Join(dir, "page.html"),
		"-svg", filepath.Join(dir, "charts"), "-profile", filepath.Join(dir, "profiles"))
	for pattern, want := range map[string]int{"page.html": 1, "charts/*.svg": 1, "profiles/*.cpu.pprof": 2, "profiles/*.mutex.pprof": 2} {
		if files, _ := filepath.Glob(filepath.Join(dir, pattern)); len(files) != want {
			t.Errorf("%s: got %v, want %d (%+v)", pattern, files, want, o)
		}
	}
}
