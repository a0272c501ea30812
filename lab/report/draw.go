package report

import (
	"bytes"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/percore/percore/lab/measure"
)

// Sizes in points. A chart is narrow enough to be legible on a phone, so
// names go above bars and legends below lines.
const (
	chartWidth  = 340
	chartMargin = 6
	linesHeight = 210
	barPitch    = 27
	barWidth    = 9
	barsFrame   = 52 // title and axis
	legendPitch = 12
	fontSize    = 9.5

	logScaleSpan = 30 // greatest over least value, from which an axis is logarithmic
)

var (
	ink      = rgb(0x1f2933)
	faint    = rgb(0xe4e7eb)
	rivalBar = rgb(0xb4bcc6)
	// Blues are percore's, in bars and in lines.
	ourColors   = []color.Color{rgb(0x1668c7), rgb(0x19a7ce), rgb(0x0b2f6b)}
	rivalColors = []color.Color{rgb(0x616e7c), rgb(0xe07b00), rgb(0x2e9e5b), rgb(0xcc3d3d), rgb(0x9b59b6), rgb(0x8c6d31), rgb(0xe377c2)}
	glyphs      = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}}

	sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}
)

func rgb(c uint32) color.Color { return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 0xff} }

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding = title, 6
	for _, s := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		s.Font, s.Color = sans, ink
	}
	p.Title.TextStyle.Font.Size = fontSize + 1.5
	p.X.Label.Padding, p.Y.Label.Padding = 3, 3
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Color, a.Tick.Color, a.Tick.Length = rivalBar, rivalBar, 4
	}
	return p
}

// render returns the SVG of what paint draws.
func render(height vg.Length, paint func(draw.Canvas)) ([]byte, error) {
	svg := vgsvg.New(chartWidth, height+2*chartMargin)
	c := draw.New(svg)
	c.SetColor(color.White)
	c.Fill(c.Path())
	paint(draw.Crop(c, chartMargin, -chartMargin, chartMargin, -chartMargin))
	var buf bytes.Buffer
	_, err := svg.WriteTo(&buf)
	// Few readers have the font that the text was laid out in. These have its widths.
	return bytes.ReplaceAll(buf.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif")), err
}

// A barChart shows ratios with their intervals.
type barChart struct {
	title, axis string
	bars        []bar
}

type bar struct {
	label string
	ours  bool
	ratio measure.Estimate
}

func (b barChart) svg() ([]byte, error) {
	p := newPlot(b.title)
	p.HideY()
	p.X.Label.Text, p.X.Tick.Marker = b.axis, unitTicks{unit: "×"}
	var (
		labels    plotter.XYLabels
		intervals struct {
			plotter.XYs
			plotter.XErrors
		}
	)
	for i, bar := range b.bars {
		y, e := float64(-i), bar.ratio
		box, err := plotter.NewBarChart(plotter.Values{e.Median}, barWidth)
		if err != nil {
			return nil, err
		}
		box.Horizontal, box.XMin, box.LineStyle.Width, box.Color = true, y, 0, rivalBar
		if bar.ours {
			box.Color = ourColors[0]
		}
		p.Add(box)
		labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{Y: y}), append(labels.Labels, bar.label)
		if !e.Rough {
			intervals.XYs = append(intervals.XYs, plotter.XY{X: e.Median, Y: y})
			intervals.XErrors = append(intervals.XErrors, struct{ Low, High float64 }{e.Median - e.Lo, e.Hi - e.Median})
		}
	}
	whiskers, err := plotter.NewXErrorBars(intervals)
	if err != nil {
		return nil, err
	}
	whiskers.Color, whiskers.CapWidth = ink, 5
	names, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	names.Offset.Y = barWidth/2 + 3
	for i := range names.TextStyle {
		names.TextStyle[i].Font, names.TextStyle[i].Color = sans, ink
	}
	p.Add(whiskers, names)
	p.X.Min, p.X.Max, p.Y.Min = 0, p.X.Max*1.04, p.Y.Min-0.1
	return render(vg.Length(len(b.bars)*barPitch+barsFrame), p.Draw)
}

// A lineChart has a line for each contender.
type lineChart struct {
	title          string
	xLabel, yLabel string
	xUnit, yUnit   string
	ticks          []string // if set, the names of x = 0, 1 and so on
	lines          []line
}

type line struct {
	name   string
	ours   bool
	points plotter.XYs
}

func (l *lineChart) add(row *measure.Row, points []measure.Point) {
	if len(points) == 0 {
		return
	}
	xys := make(plotter.XYs, len(points))
	for i, p := range points {
		xys[i] = plotter.XY(p)
	}
	l.lines = append(l.lines, line{row.Contender, row.Ours, xys})
}

func (l lineChart) svg() ([]byte, error) {
	p := newPlot(l.title)
	p.X.Label.Text, p.Y.Label.Text = l.xLabel, l.yLabel
	p.X.Tick.Marker, p.Y.Tick.Marker = unitTicks{unit: l.xUnit}, unitTicks{unit: l.yUnit}
	if l.ticks != nil {
		p.NominalX(l.ticks...)
	}
	rules := plotter.NewGrid()
	rules.Horizontal.Color, rules.Vertical.Color = faint, nil
	p.Add(rules)

	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.TextStyle.Color = sans, ink
	legend.Left, legend.Top, legend.Padding = true, true, 3
	var ours, rivals int
	for i, line := range l.lines {
		stroke, dots, err := plotter.NewLinePoints(line.points)
		if err != nil {
			return nil, err
		}
		if line.ours {
			stroke.Color, stroke.Width = ourColors[ours%len(ourColors)], 2
			ours++
		} else {
			stroke.Color, stroke.Dashes = rivalColors[rivals%len(rivalColors)], plotutil.Dashes(rivals/len(rivalColors))
			rivals++
		}
		dots.Color, dots.Shape = stroke.Color, glyphs[i%len(glyphs)]
		p.Add(stroke, dots)
		legend.Add(line.name, stroke, dots)
	}
	if p.Y.Min > 0 && p.Y.Max > logScaleSpan*p.Y.Min {
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, unitTicks{unit: l.yUnit, log: true}
		p.Y.Label.Text += " (log scale)"
		p.Y.Min, p.Y.Max = math.Pow(10, math.Floor(math.Log10(p.Y.Min))), math.Pow(10, math.Ceil(math.Log10(p.Y.Max)))
	} else {
		p.Y.Min, p.Y.Max = min(p.Y.Min, 0), p.Y.Max*1.05
	}
	legendHeight := vg.Length(len(l.lines)*legendPitch + chartMargin)
	return render(linesHeight+legendHeight, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, 0, legendHeight, 0))
		legend.Draw(draw.Crop(c, 0, 0, 0, -linesHeight-chartMargin))
	})
}

// unitTicks labels an axis as the tables show figures.
type unitTicks struct {
	unit string
	log  bool
}

func (u unitTicks) Ticks(lo, hi float64) []plot.Tick {
	var ticker plot.Ticker = plot.DefaultTicks{}
	if u.log {
		ticker = plot.LogTicks{}
	}
	scale := 1.0
	if isSize(u.unit) && !u.log && hi >= 1024 { // round in KiB or MiB, not in bytes
		scale = math.Pow(1024, math.Floor(math.Log2(hi)/10))
	}
	ticks := ticker.Ticks(lo/scale, hi/scale)
	for i, t := range ticks {
		ticks[i].Value *= scale
		if !t.IsMinor() {
			ticks[i].Label = quantity(ticks[i].Value, u.unit, short)
		}
	}
	return ticks
}
