package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/percore/percore/lab/measure"
)

const (
	textWidth       = 100 // of prose; a table is as wide as it must be
	maxSeriesPoints = 10  // in a line of text
)

func beginTable(out io.Writer, r *Report) error {
	_, err := fmt.Fprintf(out, "%s\n%s\n", r.Machine, wrap(r.Method()+" A * marks percore's own packages.", ""))
	return err
}

func writeTable(out io.Writer, r *measure.Result) error {
	var b strings.Builder
	title := r.Name + ": " + r.Title
	fmt.Fprintf(&b, "\n\n%s\n%s\n", title, strings.Repeat("=", utf8.RuneCountInString(title)))
	if r.Source != "" {
		fmt.Fprintln(&b, wrap("Published figures are from another machine: "+r.Source, ""))
	}
	for _, w := range r.Workloads {
		fmt.Fprintf(&b, "\n%s\n", wrap(w.Name+": "+w.About, ""))
		writeGrid(&b, newGrid(w))
		for _, c := range w.Cases {
			writeSeries(&b, w, c)
		}
	}
	writeFindings(&b, r.Findings)
	if len(r.Notes) > 0 {
		b.WriteString("\nNotes\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "  - %s\n", wrap(note, "    "))
	}
	_, err := io.WriteString(out, b.String())
	return err
}

// wrap breaks s into lines, and indents all but the first.
func wrap(s, indent string) string {
	return strings.ReplaceAll(wordwrap.WrapString(s, uint(textWidth-len(indent))), "\n", "\n"+indent)
}

func writeGrid(b *strings.Builder, g grid) {
	var lines [][]string
	for i, group := range g.Groups {
		lines = append(lines, []string{"  " + group.Name})
		if i == 0 {
			lines[0] = append(lines[0], g.Headings...)
		}
		for _, row := range group.Rows {
			lines = append(lines, append([]string{rowName(row.Contender, row.Ours)}, row.Cells...))
		}
	}
	writeAligned(b, lines)
}

func rowName(contender string, ours bool) string {
	if ours {
		return "  * " + contender
	}
	return "    " + contender
}

// writeSeries shows evenly spaced points of each row's series, headed by the
// first's x.
func writeSeries(b *strings.Builder, w *measure.WorkloadResult, c *measure.Case) {
	var lines [][]string
	for _, row := range c.Rows {
		if len(row.Series) == 0 {
			continue
		}
		xs := []string{"  " + heading(w.SeriesY) + ", by " + heading(w.SeriesX)}
		ys := []string{rowName(row.Contender, row.Ours)}
		n := min(len(row.Series), maxSeriesPoints)
		for i := range n {
			p := row.Series[i*(len(row.Series)-1)/max(n-1, 1)]
			xs, ys = append(xs, quantity(p.X, w.SeriesX, short)), append(ys, quantity(p.Y, w.SeriesY, short))
		}
		if lines == nil {
			lines = append(lines, xs)
		}
		lines = append(lines, ys)
	}
	writeAligned(b, lines)
}

// writeAligned aligns the first column to the left and the others to the
// right, which text/tabwriter cannot.
func writeAligned(b *strings.Builder, lines [][]string) {
	widths := map[int]int{}
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, cells := range lines {
		line := fmt.Sprintf("%-*s", widths[0], cells[0])
		for i, cell := range cells[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		fmt.Fprintln(b, strings.TrimRight(line, " "))
	}
}

func writeFindings(b *strings.Builder, findings []measure.Finding) {
	const indent = "                    "
	title := "\nClaims\n"
	for _, f := range findings {
		if f.Verdict == measure.NotMeasured {
			continue
		}
		detail := fmt.Sprintf("measured %s; needs %s", measured(f), needed(f))
		if f.Published != "" {
			detail = "published " + f.Published + "\n" + detail
		}
		fmt.Fprintf(b, "%s  %-*s%s\n%s%s\n", title, len(indent)-2, f.Verdict, wrap(f.Text, indent), indent+"  ", wrap(detail, indent+"  "))
		title = ""
	}
}
