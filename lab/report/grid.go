package report

import (
	"slices"

	"github.com/percore/percore/lab/measure"
)

// A grid is a workload's table, which the text and the page lay out in their
// own ways.
type grid struct {
	Headings []string // over Cells
	Groups   []gridGroup
}

// A gridGroup is a case.
type gridGroup struct {
	Name string
	Rows []gridRow
}

type gridRow struct {
	Contender string
	Ours      bool
	Cells     []string
}

type column struct {
	heading string
	cell    func(c *measure.Case, row *measure.Row) string
}

func newGrid(w *measure.WorkloadResult) grid {
	var g grid
	columns := slices.DeleteFunc(columns(w), func(col column) bool { return col.blank(w) })
	for _, col := range columns {
		g.Headings = append(g.Headings, col.heading)
	}
	for _, c := range w.Cases {
		group := gridGroup{Name: caseName(w, c)}
		for _, row := range c.Rows {
			line := gridRow{Contender: row.Contender, Ours: row.Ours}
			for _, col := range columns {
				line.Cells = append(line.Cells, col.cell(c, row))
			}
			group.Rows = append(group.Rows, line)
		}
		g.Groups = append(g.Groups, group)
	}
	return g
}

func (col column) blank(w *measure.WorkloadResult) bool {
	for _, c := range w.Cases {
		for _, row := range c.Rows {
			if col.cell(c, row) != "" {
				return false
			}
		}
	}
	return true
}

// columns puts what ratios compare first, and what the lab records by itself last.
func columns(w *measure.WorkloadResult) []column {
	cols := []column{
		metricColumn(w.Unit),
		{ratioHeading(w), func(c *measure.Case, row *measure.Row) string {
			if row.Ratio != nil {
				return figure(row.Ratio.Median, "×")
			} else if row == c.Rows[0] && len(c.Rows) > 1 {
				return "baseline"
			}
			return ""
		}},
		{"interval", func(_ *measure.Case, row *measure.Row) string {
			if row.Ratio == nil {
				return ""
			}
			return interval(row.Ratio, number)
		}},
		{"published", func(_ *measure.Case, row *measure.Row) string {
			if row.Published == 0 {
				return ""
			}
			return figure(row.Published, w.Unit)
		}},
	}
	for _, unit := range otherUnits(w) {
		cols = append(cols, metricColumn(unit))
	}
	return cols
}

func ratioHeading(w *measure.WorkloadResult) string {
	if w.Unit == measure.Time {
		return "speed-up"
	}
	return "times less"
}

func metricColumn(unit string) column {
	return column{heading(unit), func(_ *measure.Case, row *measure.Row) string {
		if m := row.Metric(unit); m != nil {
			return figure(m.Median, unit)
		}
		return ""
	}}
}

// otherUnits lists w's metrics but the one that ratios compare. Bytes per
// operation are left out where nothing allocates.
func otherUnits(w *measure.WorkloadResult) []string {
	var units []string
	automatic := []string{measure.Allocs, measure.Cores}
	for _, c := range w.Cases {
		for _, row := range c.Rows {
			for _, m := range row.Metrics {
				dull := m.Unit == measure.Bytes && m.Median < 1
				if !dull && !slices.Contains(units, m.Unit) && !slices.Contains(automatic, m.Unit) {
					units = append(units, m.Unit)
				}
			}
		}
	}
	if i := slices.Index(units, measure.Bytes); i >= 0 {
		units = append(slices.Delete(units, i, i+1), measure.Bytes)
	}
	return slices.DeleteFunc(append(units, automatic...), func(unit string) bool { return unit == w.Unit })
}

// Width returns the number of columns, the contender's included.
func (g grid) Width() int { return len(g.Headings) + 1 }
