package measure

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"
)

// An interrupted round has this long to close its files before it is abandoned.
const interruptGrace = time.Second

// Run measures e. If ctx ends or a contender fails, it returns the error
// together with the workloads that were finished. It changes GOMAXPROCS while
// it runs, and needs the process to itself.
func Run(ctx context.Context, e *Experiment, o Options) (*Result, error) {
	res := &Result{Name: e.Name, Title: e.Title, About: e.About, Source: e.Source}
	err := e.Validate()
	if err != nil {
		return res, err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, p := range o.plans(e) {
		var w *WorkloadResult
		if w, err = (&runner{ctx, e, p, o}).run(); err != nil {
			break
		}
		res.Workloads = append(res.Workloads, w)
	}
	for _, c := range e.Claims {
		res.Findings = append(res.Findings, res.judge(c))
	}
	if e.Notes != nil {
		res.Notes = e.Notes(res)
	}
	return res, err
}

// A runner measures one workload.
type runner struct {
	ctx        context.Context
	experiment *Experiment
	plan       plan
	options    Options
}

// A cell is one contender in one case, with what its rounds have recorded.
type cell struct {
	Contender
	setting *Case
	row     *Row
	n       int // Round.N
	series  [][]Point
}

func (r *runner) run() (*WorkloadResult, error) {
	p := r.plan
	w := &WorkloadResult{Name: p.Name, About: p.About, Unit: p.unit(), Sweep: p.Sweep.Name, SeriesX: p.SeriesX, SeriesY: p.SeriesY}
	var grid [][]*cell // by case, then contender
	for _, setting := range p.cases {
		var cells []*cell
		for _, c := range p.contenders {
			row := &Row{Contender: c.Name, Ours: c.Ours, Published: c.Published}
			setting.Rows = append(setting.Rows, row)
			cells = append(cells, &cell{Contender: c, setting: &setting, row: row, n: p.Ops})
		}
		w.Cases, grid = append(w.Cases, &setting), append(grid, cells)
	}
	// Every round visits every cell, and starts with the next contender, so
	// that neither a slow spell nor a place in the order favours anyone.
	for round := range p.rounds {
		for _, cells := range grid {
			for i := range cells {
				if err := r.step(cells[(i+round)%len(cells)]); err != nil {
					return nil, err
				}
			}
		}
	}
	for _, cells := range grid {
		for i, c := range cells {
			c.summarize()
			if err := r.profile(w, c); err != nil {
				return nil, err
			}
			if i > 0 {
				c.row.Ratio = ratio(cells[0].row.Metric(w.Unit), c.row.Metric(w.Unit))
			}
		}
	}
	return w, nil
}

// step adds one round to c.
func (r *runner) step(c *cell) error {
	if r.options.Progress != nil {
		r.options.Progress(r.plan.Name)
	}
	if c.n == 0 {
		if err := r.calibrate(c); err != nil {
			return err
		}
	}
	round := r.newRound(c, c.n)
	metrics, err := r.playAfterGC(c, round)
	if err != nil {
		return err
	}
	for _, m := range metrics {
		if c.row.Metric(m.unit) == nil {
			c.row.Metrics = append(c.row.Metrics, &Metric{Unit: m.unit})
		}
		all := c.row.Metric(m.unit)
		all.Rounds = append(all.Rounds, m.value)
	}
	c.row.Ops = round.N
	c.series = append(c.series, round.points)
	return nil
}

// calibrate finds the number of operations that fills a round, which also
// warms the contender up.
func (r *runner) calibrate(c *cell) error {
	const maxOps, maxGrowth = 1 << 30, 100
	target := r.options.Time
	for n := c.setting.Goroutines; ; {
		round := r.newRound(c, n)
		if _, err := r.playAfterGC(c, round); err != nil {
			return err
		}
		if !round.timed {
			return fmt.Errorf("%s timed nothing: call Parallel or Time, or set Workload.Ops", r.name(c))
		}
		growth := float64(target) / float64(max(round.wall, time.Nanosecond))
		c.n = max(int(min(float64(n)*min(growth, maxGrowth), maxOps)), c.setting.Goroutines)
		// A short run is mostly fixed costs, so one that only looks long
		// enough, with one operation a goroutine, is not trusted.
		trusted := n > c.setting.Goroutines || growth <= 1
		if (trusted && growth <= 2) || c.n == maxOps {
			return nil
		}
		n = max(c.n, n+1)
	}
}

func (r *runner) newRound(c *cell, n int) *Round {
	return &Round{N: n, Goroutines: c.setting.Goroutines, Procs: c.setting.Procs, Param: c.setting.Param, scratch: r.options.Scratch}
}

// playAfterGC spares a round the cost of its predecessor's garbage.
func (r *runner) playAfterGC(c *cell, round *Round) ([]metric, error) {
	runtime.GC()
	return r.play(c, round)
}

func (r *runner) play(c *cell, round *Round) ([]metric, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	runtime.GOMAXPROCS(round.Procs)
	var (
		metrics []metric
		err     error
		done    = make(chan struct{})
	)
	go func() {
		defer close(done)
		metrics, err = round.play(c.Run)
	}()
	select {
	case <-done:
	case <-r.ctx.Done():
		select {
		case <-done:
		case <-time.After(interruptGrace):
		}
		return nil, r.ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.name(c), err)
	}
	for _, m := range metrics {
		if math.IsNaN(m.value) || math.IsInf(m.value, 0) {
			return nil, fmt.Errorf("%s: reported %v %s", r.name(c), m.value, m.unit)
		}
	}
	return metrics, nil
}

func (r *runner) name(c *cell) string {
	return r.experiment.Name + "/" + r.plan.Name + "/" + c.Name
}

func (c *cell) summarize() {
	for _, m := range c.row.Metrics {
		m.Estimate = estimate(m.Rounds)
	}
	for i := range c.series[0] {
		var xs, ys []float64
		for _, points := range c.series {
			if i < len(points) {
				xs, ys = append(xs, points[i].X), append(ys, points[i].Y)
			}
		}
		c.row.Series = append(c.row.Series, Point{estimate(xs).Median, estimate(ys).Median})
	}
}
