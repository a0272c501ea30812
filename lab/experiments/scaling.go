package experiments

import (
	"runtime"
	"sync"

	"github.com/percore/percore/internal/scaling"
	"github.com/percore/percore/lab/measure"
)

// Scaling runs the simulator's workloads on 1, 2, 4 and more real processors.
func Scaling() measure.Experiment {
	var procs []int
	for n := 1; n < runtime.GOMAXPROCS(0); n *= 2 {
		procs = append(procs, n)
	}
	procs = append(procs, runtime.GOMAXPROCS(0))

	// A workload for each design behind one lock, with those of ours that follow it.
	var workloads []measure.Workload
	for _, w := range scaling.Workloads() {
		if !w.Ours {
			workloads = append(workloads, measure.Workload{Name: "over-" + w.Name, About: w.About, Procs: procs, FixedGoroutines: true})
		}
		last := &workloads[len(workloads)-1]
		last.Contenders = append(last.Contenders, measure.Contender{Name: w.Name, Ours: w.Ours, Run: func(r *measure.Round) { runScaling(r, w) }})
	}
	return measure.Experiment{
		Name:  "scaling",
		Title: "Throughput by number of processors",
		About: "One goroutine for each processor does nothing but use a warm pool or writer. The rows do different work, " +
			"so compare each with itself on fewer processors. go run ./tests/sim scale -measure runs this beside the simulator's model.",
		Workloads: workloads,
	}
}

func runScaling(r *measure.Round, w scaling.Workload) {
	job := w.Start(r.Goroutines)
	var warm sync.WaitGroup
	for g := range r.Goroutines {
		warm.Go(func() { job.Run(g, w.Settle+w.Cycle) })
	}
	warm.Wait()
	each := max(1, r.N/r.Goroutines/scaling.Batch) * scaling.Batch
	r.N = each * r.Goroutines
	r.Parallel(job.Run)
	r.Check(job.Stop())
}
