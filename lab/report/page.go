package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"io"
	"regexp"

	"github.com/percore/percore/lab/measure"
)

//go:embed page.html
var pageSource string

// A hump is a part of a CamelCase name, which may take a line of its own on a
// narrow screen.
var hump = regexp.MustCompile(`[A-Z]+[^A-Z]*|[^A-Z]+`)

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"grid":     newGrid,
	"charts":   inlineCharts,
	"humps":    func(name string) []string { return hump.FindAllString(name, -1) },
	"measured": measured,
	"needed":   needed,
	"slug":     func(v measure.Verdict) string { return measure.Slug(string(v)) },
	"tally":    tally,
}).Parse(pageSource))

// WritePage writes r as one HTML page, which has no script and loads nothing.
func WritePage(out io.Writer, r *Report) error { return page.Execute(out, r) }

type inlineChart struct {
	Title string
	SVG   template.HTML
}

func inlineCharts(w *measure.WorkloadResult) ([]inlineChart, error) {
	var inline []inlineChart
	for _, c := range charts(w) {
		svg, err := c.svg()
		if err != nil {
			return nil, err
		}
		// The chart library escapes its text. Only its XML prologue has to go.
		inline = append(inline, inlineChart{c.title, template.HTML(svg[bytes.Index(svg, []byte("<svg")):])})
	}
	return inline, nil
}

type verdictCount struct {
	Verdict measure.Verdict
	Count   int
}

func tally(findings []measure.Finding) []verdictCount {
	var counts []verdictCount
	for _, v := range []measure.Verdict{measure.Holds, measure.DoesNotHold, measure.TooNoisy} {
		n := 0
		for _, f := range findings {
			if f.Verdict == v {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, verdictCount{v, n})
		}
	}
	return counts
}
