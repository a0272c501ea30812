package experiments

import (
	"context"
	"runtime"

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
			"and takes no context, so it does less than the other two.",
		Workloads: []measure.Workload{{
			Name: "get-release", About: "Get, touch and Release one of at most 64 objects",
			Goroutines: []int{1, 2},
			Contenders: boundedJob{objects: 64}.contenders(),
		}, {
			Name: "crowded", About: "The same with at most 4 objects",
			Goroutines: []int{64},
			Contenders: boundedJob{objects: 4}.contenders(),
		}, {
			Name: "saturated", About: "At most 4 objects, each held across a yield, so that most Gets wait",
			Goroutines: []int{64}, FixedGoroutines: true,
			Contenders: boundedJob{objects: 4, yield: true}.contenders(),
		}},
		Claims: []measure.Claim{
			speedGoal("get-release", 2, "pool.Bounded", "buffered channel", 2),
			speedGoal("get-release", 2, "pool.Bounded", "puddle", 6),
			speedGoal("crowded", 64, "pool.Bounded", "puddle", 1),
			speedGoal("saturated", 64, "pool.Bounded", "puddle", 1),
		},
	}
}

type boundedJob struct {
	objects int
	yield   bool
}

func (j boundedJob) contenders() []measure.Contender {
	return []measure.Contender{
		{Name: "buffered channel", Run: j.channel},
		{Name: "puddle", Run: j.puddle},
		{Name: "pool.Bounded", Ours: true, Run: j.bounded},
	}
}

func (j boundedJob) use(x *pooled) {
	x.uses++
	if j.yield {
		runtime.Gosched()
	}
}

func createPooled(context.Context) (*pooled, error) { return newPooled(), nil }

func (j boundedJob) channel(r *measure.Round) {
	idle := make(chan *pooled, j.objects)
	for range j.objects {
		idle <- newPooled()
	}
	r.Parallel(func(_, n int) {
		for range n {
			x := <-idle
			j.use(x)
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
	r.Parallel(func(_, n int) {
		for range n {
			lease, err := p.Acquire(context.Background())
			if err != nil {
				r.Check(err)
				return
			}
			j.use(lease.Value())
			lease.Release()
		}
	})
	r.PerOp("waits", float64(p.Stat().EmptyAcquireCount()))
}

func (j boundedJob) bounded(r *measure.Round) {
	p, err := pool.NewBounded(pool.BoundedConfig[*pooled]{Max: j.objects, New: createPooled})
	if !r.Check(err) {
		return
	}
	r.Parallel(func(_, n int) {
		for range n {
			lease, err := p.Get(context.Background())
			if err != nil {
				r.Check(err)
				return
			}
			j.use(lease.Value())
			lease.Release()
		}
	})
	r.PerOp("waits", float64(p.Stats().Waits))
	r.Check(p.Close())
}
