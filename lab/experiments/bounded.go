package experiments

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/jackc/puddle/v2"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// Bounded compares pool.Bounded with the usual ways to cap costly objects.
func Bounded() measure.Experiment {
	return measure.Experiment{
		Name:  "bounded",
		Title: "pool.Bounded against a channel and puddle",
		About: "Pools with a hard cap, where a Get waits when every object is in use. The channel is filled beforehand " +
			"and keeps no counts, so it does less than the other two. It looks at a context only where that can be cancelled.",
		Workloads: []measure.Workload{{
			Name: "get-release", About: "Get, touch and Release one of at most 64 objects",
			Goroutines: []int{1, 2},
			Contenders: boundedJob{objects: 64}.contenders(),
		}, {
			Name: "checked", About: "The same with a health check that is told the idle time, and a limit on each object's life",
			Goroutines: []int{2},
			Contenders: checkedContenders(),
		}, {
			Name: "crowded", About: "Get, touch and Release one of at most 4 objects",
			Goroutines: []int{64},
			Contenders: boundedJob{objects: 4}.contenders(),
		}, {
			Name: "saturated", About: "At most 4 objects, each held across a yield, so that most Gets wait",
			Goroutines: []int{64}, FixedGoroutines: true,
			Contenders: boundedJob{objects: 4, yield: true}.contenders(),
		}, {
			Name: "cancellable", About: "The same with a context for each goroutine that can be cancelled, as a request's can",
			Goroutines: []int{64}, FixedGoroutines: true,
			Contenders: boundedJob{objects: 4, yield: true, contexts: contextEach}.contenders(),
		}, {
			Name: "one-context", About: "The same with one such context for all, as a batch job has",
			Goroutines: []int{64}, FixedGoroutines: true,
			Contenders: boundedJob{objects: 4, yield: true, contexts: contextShared}.contenders(),
		}},
		Claims: []measure.Claim{
			speedGoal("get-release", 2, "pool.Bounded", "buffered channel", 2),
			speedGoal("get-release", 2, "pool.Bounded", "puddle", 6),
			speedGoal("checked", 2, "pool.Bounded", "puddle", 3),
			speedGoal("crowded", 64, "pool.Bounded", "puddle", 1),
			speedGoal("saturated", 64, "pool.Bounded", "puddle", 1),
			speedGoal("cancellable", 64, "pool.Bounded", "buffered channel", 0.9),
			speedGoal("one-context", 64, "pool.Bounded", "buffered channel", 0.9),
		},
	}
}

// boundedContexts says which contexts the goroutines of a job pass to Get.
type boundedContexts int

const (
	contextBackground boundedContexts = iota
	contextEach
	contextShared
)

type boundedJob struct {
	objects  int
	yield    bool
	contexts boundedContexts

	// settings, if set, adds to pool.Bounded's. With checked, puddle's user
	// does what Check and MaxLifetime do, as pgxpool has to.
	settings func(*pool.BoundedConfig[*pooled])
	checked  bool
}

func (j boundedJob) contenders() []measure.Contender {
	return []measure.Contender{
		{Name: "buffered channel", Run: j.channel},
		{Name: "puddle", Run: j.puddle},
		{Name: "pool.Bounded", Ours: true, Run: j.bounded},
	}
}

// checkedLifetime is long enough that nothing expires during a round.
const checkedLifetime = time.Hour

func checkPooled(_ context.Context, _ *pooled, idle time.Duration) error {
	if idle > checkedLifetime {
		return errors.New("idle for too long")
	}
	return nil
}

func checkedContenders() []measure.Contender {
	checks := func(cfg *pool.BoundedConfig[*pooled]) { cfg.Check, cfg.MaxLifetime = checkPooled, checkedLifetime }
	watchesLeaks := func(cfg *pool.BoundedConfig[*pooled]) {
		checks(cfg)
		cfg.LeakTimeout, cfg.OnLeak = checkedLifetime, func(time.Duration, string) {}
	}
	return []measure.Contender{
		{Name: "puddle", Run: boundedJob{objects: 64, checked: true}.puddle},
		{Name: "puddle, no checks", Run: boundedJob{objects: 64}.puddle},
		{Name: "pool.Bounded", Ours: true, Run: boundedJob{objects: 64, settings: checks}.bounded},
		{Name: "pool.Bounded, OnLeak too", Ours: true, Run: boundedJob{objects: 64, settings: watchesLeaks}.bounded},
	}
}

// parallel times loop on each goroutine of the round, with its context.
func (j boundedJob) parallel(r *measure.Round, loop func(ctx context.Context, n int)) {
	contexts := make([]context.Context, r.Goroutines)
	for g := range contexts {
		switch {
		case j.contexts == contextBackground:
			contexts[g] = context.Background()
		case j.contexts == contextShared && g > 0:
			contexts[g] = contexts[0]
		default:
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			contexts[g] = ctx
		}
	}
	r.Parallel(func(g, n int) { loop(contexts[g], n) })
}

func useBounded(x *pooled, yield bool) {
	x.uses++
	if yield {
		runtime.Gosched()
	}
}

func createPooled(context.Context) (*pooled, error) { return newPooled(), nil }

func (j boundedJob) channel(r *measure.Round) {
	idle := make(chan *pooled, j.objects)
	for range j.objects {
		idle <- newPooled()
	}
	j.parallel(r, func(ctx context.Context, n int) {
		for range n {
			var x *pooled
			if j.contexts == contextBackground {
				x = <-idle
			} else {
				select {
				case x = <-idle:
				case <-ctx.Done():
					r.Check(ctx.Err())
					return
				}
			}
			useBounded(x, j.yield)
			idle <- x
		}
	})
}

func (j boundedJob) puddle(r *measure.Round) {
	p, err := puddle.NewPool(&puddle.Config[*pooled]{MaxSize: int32(j.objects), Constructor: createPooled, Destructor: func(*pooled) {}})
	if !r.Check(err) {
		return
	}
	defer p.Close()
	j.parallel(r, func(ctx context.Context, n int) {
		for range n {
			lease, err := p.Acquire(ctx)
			if err != nil {
				r.Check(err)
				return
			}
			if j.checked && (time.Since(lease.CreationTime()) > checkedLifetime || checkPooled(ctx, lease.Value(), lease.IdleDuration()) != nil) {
				lease.Destroy()
				continue
			}
			useBounded(lease.Value(), j.yield)
			lease.Release()
		}
	})
	r.PerOp("waits", float64(p.Stat().EmptyAcquireCount()))
}

func (j boundedJob) bounded(r *measure.Round) {
	cfg := pool.BoundedConfig[*pooled]{Max: j.objects, New: createPooled}
	if j.settings != nil {
		j.settings(&cfg)
	}
	p, err := pool.NewBounded(cfg)
	if !r.Check(err) {
		return
	}
	j.parallel(r, func(ctx context.Context, n int) {
		for range n {
			lease, err := p.Get(ctx)
			if err != nil {
				r.Check(err)
				return
			}
			useBounded(lease.Value(), j.yield)
			lease.Release()
		}
	})
	r.PerOp("waits", float64(p.Stats().Waits))
	r.Check(p.Close())
}
