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
	setting  *Case
	row      *Row
	n        int // Round.N
	series   [][]Point
	parallel bool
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
		cells[0].setting.OneCore = onOneCore(cells)
	}
	return w, nil
}

func onOneCore(cells []*cell) bool {
	// A mutex may keep its own goroutines below this, but not everyone's.
	const sideBySide = 1.3
	parallel, most := false, 0.0
	for _, c := range cells {
		if c.parallel {
			parallel, most = true, max(most, c.row.Metric(Cores).Median)
		}
	}
	return parallel && most < sideBySide
}

// step adds one round to c.
func (r *runner) step(c *cell) error {
	if r.options.Progress != nil {
		r.options.Progress(r.plan.Name)
	}
	round, metrics, err := r.playFitted(c)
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
	c.row.Ops, c.parallel = round.N, round.parallel
	c.series = append(c.series, round.points)
	return nil
}

// playFitted plays a round that lasts about the time per round, unless the
// workload fixes its operations.
func (r *runner) playFitted(c *cell) (*Round, []metric, error) {
	for retried := false; ; retried = true {
		if c.n == 0 {
			if err := r.calibrate(c); err != nil {
				return nil, nil, err
			}
		}
		round := r.newRound(c, c.n)
		metrics, err := r.playAfterGC(c, round)
		// A stall of the machine during calibration makes rounds far too short.
		misled := err == nil && r.plan.Ops == 0 && len(c.series) == 0 && round.wall < r.options.Time/4
		if !misled || retried {
			return round, metrics, err
		}
		c.n = 0
	}
}

// calibrate finds the number of operations that fills a round, which also
// warms the contender up.
func (r *runner) calibrate(c *cell) error {
	const maxOps, maxGrowth = 1 << 30, 100
	shortest := time.Duration(math.MaxInt64)
	for n := c.setting.Goroutines; ; {
		round := r.newRound(c, n)
		if _, err := r.playAfterGC(c, round); err != nil {
			return err
		}
		if !round.timed {
			return fmt.Errorf("%s timed nothing: call Parallel or Time, or set Workload.Ops", r.name(c))
		}
		growth := float64(r.options.Time) / float64(max(round.wall, 1))
		scaled := func(factor float64) int { return int(min(float64(n)*factor, maxOps)) }
		// Until more operations have taken longer, the time may be all fixed costs.
		shortest = min(shortest, round.wall)
		if (growth <= 2 && round.wall > shortest*3/2) || n == maxOps {
			c.n = max(scaled(growth), c.setting.Goroutines)
			return nil
		}
		n = scaled(min(max(growth, 2), maxGrowth))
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
