package command

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress is a bar on a terminal, and nothing elsewhere. It is drawn only
// between rounds, so it takes no time from a contender.
type progress struct {
	bar      *progressbar.ProgressBar
	workload string
}

func newProgress(out io.Writer, r *request) *progress {
	steps := 1 // never reached, since a full bar would stay on the screen
	for _, e := range r.experiments {
		steps += r.Steps(&e)
	}
	f, isFile := out.(*os.File)
	return &progress{bar: progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(f.Fd()))),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowDescriptionAtLineEnd(),
	)}
}

func (p *progress) step(workload string) {
	if workload != p.workload {
		p.workload = workload
		p.bar.Describe(workload)
	}
	_ = p.bar.Add(1) // the figures matter, a broken terminal does not
}

// hide clears the bar's line until the next step.
func (p *progress) hide() { _ = p.bar.Clear() }
