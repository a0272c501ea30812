// Package report presents the lab's results as text, Go benchmark lines, JSON,
// SVG charts and a web page.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/percore/percore/lab/measure"
)

// A Report is everything that one run of the lab found.
type Report struct {
	Machine   Machine       `json:"machine"`
	Started   time.Time     `json:"started"`
	Rounds    int           `json:"rounds"`
	RoundTime time.Duration `json:"round_ns"`
	// Warnings are reasons to distrust the figures, or to miss some.
	Warnings    []string          `json:"warnings,omitempty"`
	Experiments []*measure.Result `json:"experiments"`
}

// A Machine is what the figures were measured on.
type Machine struct {
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	OS    string `json:"goos"`
	Arch  string `json:"goarch"`
	Go    string `json:"go"`
	Build string `json:"build,omitempty"` // flags that change what is measured
}

// ThisMachine describes the running process.
func ThisMachine() Machine {
	m := Machine{
		CPU: cmp.Or(cpuid.CPU.BrandName, "unknown CPU"), Cores: runtime.NumCPU(),
		OS: runtime.GOOS, Arch: runtime.GOARCH, Go: runtime.Version(),
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if slices.Contains([]string{"-tags", "-race", "-gcflags"}, s.Key) {
				m.Build += " " + s.Key + "=" + s.Value
			}
		}
		m.Build = strings.TrimSpace(m.Build)
	}
	return m
}

func (m Machine) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s, %s, %s/%s, %s %s", m.CPU, count(m.Cores, "core"), m.OS, m.Arch, m.Go, m.Build))
}

// Method says in a sentence or two how to read the figures.
func (r *Report) Method() string {
	return fmt.Sprintf("Medians of %s of %v, interleaved. A ratio above 1 beats the baseline; brackets hold its %.0f%% interval.",
		count(r.Rounds, "round"), r.RoundTime, 100*measure.Confidence)
}

// A Format writes a report as it grows, so that a long run shows its results
// early if the format allows.
type Format struct {
	Name       string
	Begin      func(io.Writer, *Report) error
	Experiment func(io.Writer, *measure.Result) error
	End        func(io.Writer, *Report) error
}

// Formats are the formats for standard output. The first is the default.
var Formats = []Format{
	{"table", beginTable, writeTable, skip[*Report]},
	{"bench", beginBench, writeBench, skip[*Report]},
	{"json", skip[*Report], skip[*measure.Result], writeJSON},
}

func skip[T any](io.Writer, T) error { return nil }

func writeJSON(out io.Writer, r *Report) error {
	enc := json.NewEncoder(out)
	enc.SetIndent("", "  ")
	return enc.Encode(r)
}
