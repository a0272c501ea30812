package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/report"
)

var update = flag.Bool("update", false, "rewrite testdata/table.txt")

// costing reports figures that vary with the round and the case, but not from
// run to run.
func costing(name string, ns float64) measure.Contender {
	round := 0
	return measure.Contender{Name: name, Run: func(r *measure.Round) {
		round++
		r.Report(measure.Time, (ns+float64(round%7))*float64(r.Goroutines*r.Procs+r.Param))
		r.Report("lost-%", ns/100)
	}}
}

func keeping(name string, bytes float64) measure.Contender {
	return measure.Contender{Name: name, Run: func(r *measure.Round) {
		r.Report("kept-B", bytes)
		r.Latencies([]time.Duration{100, 200, 2000})
		for cycle := range 3 {
			r.Point(float64(cycle), bytes/float64(cycle+1))
		}
	}}
}

// sample has every kind of figure, with text in every field that takes some.
func sample(t *testing.T, text string, rounds int) *report.Report {
	t.Helper()
	rival, ours := costing("rival"+text, 400), costing("ours, fast", 10)
	rival.Published, ours.Ours = 215.5, true
	ref := func(c measure.Contender) measure.Ref { return measure.Ref{Workload: "speed", Contender: c.Name} }
	e := measure.Experiment{
		Name: "sample", Title: "Title" + text, About: "About" + text, Source: "Source" + text,
		Workloads: []measure.Workload{
			{Name: "speed", About: "Time" + text, Ops: 5, Procs: []int{1, 2}, Goroutines: []int{1, 2000}, Contenders: []measure.Contender{rival, ours}},
			{
				Name: "sizes", About: "A sweep", Ops: 1, Procs: []int{1}, Sweep: measure.Sweep{Name: "size", Values: []int{8, 64, 4096}},
				Contenders: []measure.Contender{costing("alone", 1)},
			},
			{
				Name: "memory", About: "Memory", Ops: 1, Procs: []int{1}, Unit: "kept-B", SeriesX: "GC cycles" + text, SeriesY: "kept-B",
				Contenders: []measure.Contender{keeping("hoards", 8<<20), keeping("frees", 0), keeping("trims", 1536)},
			},
		},
		Claims: []measure.Claim{
			{Text: "Ours wins" + text, Published: "80×" + text, Of: ref(rival), Over: ref(ours), Holds: measure.AtLeast(2)},
			{Text: "Ours is instant", Of: ref(ours), Holds: measure.Between(0, 1)},
			{Text: "Not run", Of: measure.Ref{Workload: "speed", Contender: ours.Name, Procs: 99}},
		},
		Notes: func(*measure.Result) []string { return []string{"A note" + text} },
	}
	res, err := measure.Run(t.Context(), &e, measure.Options{Rounds: rounds})
	if err != nil {
		t.Fatal(err)
	}
	return &report.Report{
		Machine: report.Machine{CPU: "CPU" + text, Cores: 2, OS: "linux", Arch: "amd64", Go: "go1"},
		Rounds:  rounds, RoundTime: time.Millisecond, Warnings: []string{"A warning" + text},
		Experiments: []*measure.Result{res},
	}
}

func write(t *testing.T, format string, r *report.Report) []byte {
	t.Helper()
	f := report.Formats[slices.IndexFunc(report.Formats, func(f report.Format) bool { return f.Name == format })]
	var out bytes.Buffer
	if err := errors.Join(f.Begin(&out, r), f.Experiment(&out, r.Experiments[0]), f.End(&out, r)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTable(t *testing.T) {
	const golden = "testdata/table.txt"
	got := write(t, "table", sample(t, "", 9))
	if *update {
		if err := os.WriteFile(golden, got, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil || !bytes.Equal(got, bytes.ReplaceAll(want, []byte("\r"), nil)) {
		t.Errorf("the table differs from %s (%v); -update accepts it:\n%s", golden, err, got)
	}
}

func TestBenchHasEveryRound(t *testing.T) {
	r := sample(t, " a/b", 6)
	lines := map[string][]float64{}
	for in := benchfmt.NewReader(bytes.NewReader(write(t, "bench", r)), ""); in.Scan(); {
		res, ok := in.Result().(*benchfmt.Result)
		if !ok || res.GetConfig("cpu") != r.Machine.CPU {
			t.Fatalf("record %v", in.Result())
		}
		lines[res.Name.String()] = append(lines[res.Name.String()], res.Values[0].OrigValue)
	}
	got := lines["Lab/experiment=sample/workload=speed/goroutines=2000/contender=rival-a-b-2"]
	want := r.Experiments[0].Workloads[0].Cases[3].Rows[0].Metric(measure.Time).Rounds
	if !slices.Equal(got, want) || len(lines) != 4*2+3+3 {
		t.Errorf("got %v among %d benchmarks, want %v among 14", got, len(lines), want)
	}
}

func TestJSONLosesNothing(t *testing.T) {
	for _, rounds := range []int{1, 9} {
		want, got := sample(t, `"<`, rounds), new(report.Report)
		if err := json.Unmarshal(write(t, "json", want), got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d rounds: the report came back changed (%v)", rounds, err)
		}
	}
}

func TestPage(t *testing.T) {
	const markup = `"></text></svg><script>`
	for _, rounds := range []int{1, 9} {
		var out strings.Builder
		if err := report.WritePage(&out, sample(t, markup, rounds)); err != nil {
			t.Fatal(err)
		}
		page := out.String()
		for _, unwanted := range []string{"<script", "src=", "url(", `href="http`, "<?xml", "NaN"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("%d rounds: the page has %s", rounds, unwanted)
			}
		}
		escaped := `&#34;&gt;&lt;/text&gt;&lt;/svg&gt;&lt;script&gt;`
		for _, field := range []string{"CPU", "A warning", "Title", "About", "Source", "A note", "Ours wins", "80×", "rival", "GC cycles"} {
			if !strings.Contains(page, field+escaped) {
				t.Errorf("%d rounds: %q is not on the page as text", rounds, field+markup)
			}
		}
		if got := strings.Contains(page, ">does not hold<"); got != (rounds == 9) {
			t.Errorf("%d rounds: has a refuted claim: %v", rounds, got)
		}
	}
}

func TestCharts(t *testing.T) {
	dir := t.TempDir()
	if err := report.WriteCharts(dir, sample(t, "<&", 9)); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"speed-ratio-procs=2-goroutines=2000": "speed-up over rival<&",
		"speed-by-goroutines":                 "2,000",
		"speed-by-processors":                 "processors",
		"sizes-by-size":                       "4,096",
		"memory-latency-procs=1-goroutines=1": "p99.9",
		"memory-series-procs=1-goroutines=1":  "8 MiB",
	} {
		if texts := svgTexts(t, filepath.Join(dir, "sample-"+name+".svg")); !slices.Contains(texts, text) {
			t.Errorf("%s lacks %q among %q", name, text, texts)
		}
	}
}

func svgTexts(t *testing.T, path string) []string {
	t.Helper()
	svg, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for in := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			texts = append(texts, string(text))
		}
	}
}
