package main

import (
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// drawChart writes the curves to an SVG file, with the locked designs dashed.
func drawChart(path string, procs []int, curves []curve) error {
	plot.DefaultFont.Variant = "Sans"
	p := plot.New()
	p.Title.Text = "A MODEL, not a measurement: throughput on simulated processors"
	p.X.Label.Text, p.Y.Label.Text = "simulated processors", "million operations a second"
	p.X.Scale, p.Y.Scale = plot.LogScale{}, plot.LogScale{}
	var ticks plot.ConstantTicks
	for _, n := range procs {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = ticks, plot.LogTicks{Prec: -1}
	p.Legend.Top, p.Legend.Left = true, true
	p.Legend.TextStyle.Font.Size = 9
	for i, c := range curves {
		points := make(plotter.XYs, len(procs))
		for j, n := range procs {
			points[j] = plotter.XY{X: float64(n), Y: c.predictions[j].perSecond / 1e6}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		color := plotutil.DarkColors[i%len(plotutil.DarkColors)]
		if line.Color, marks.Color, marks.Shape = color, color, plotutil.Shape(i/2); !c.workload.Ours {
			line.Dashes = plotutil.Dashes(1)
		}
		p.Add(line, marks)
		p.Legend.Add(c.workload.Name, line, marks)
	}
	p.Y.Max *= 10 // room for the legend
	return p.Save(18*vg.Centimeter, 15*vg.Centimeter, path)
}
