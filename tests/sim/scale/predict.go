package main

import (
	"math/rand/v2"
	"time"

	"github.com/percore/percore/internal/scaling"
	"github.com/percore/percore/tests/sim/machine"
)

// minOperations keeps a run on few processors from being too short to cover a cycle of
// what they share, such as all the slabs of a writer.
const minOperations = 8192

// A prediction is what the model says of one workload on so many processors.
type prediction struct {
	perSecond float64 // operations, of all processors together
	took      time.Duration
	profile   *profile
}

// predict runs a workload in three phases, which all processors start together. In the
// first, steps cost nothing, so it is quick. The second lets queues form and lines find
// their cores. The third is timed.
func predict(w scaling.Workload, procs int, c costs, withProfile bool) (p prediction, err error) {
	cycle := max(w.Cycle, minOperations/procs/scaling.Batch*scaling.Batch)
	model := &caches{costs: c, lines: map[uintptr]*line{}}
	isFree := true
	cost := func(s machine.Step) machine.Time {
		if isFree {
			return 0
		}
		cost := model.cost(s)
		model.profile.noteStep(s, cost)
		return cost
	}
	if withProfile {
		p.profile = &profile{busyUntil: map[int]machine.Time{}, waits: map[wait]machine.Time{}}
	}
	err = machine.Run(machine.Config{Procs: procs, Cost: cost, Random: rand.New(rand.NewPCG(1, 1))}, func() {
		job := w.Start(procs)
		var began time.Duration
		settled, warm, done := machine.NewBarrier(procs), machine.NewBarrier(procs), machine.NewBarrier(procs)
		var workers machine.WaitGroup
		for processor := range procs {
			workers.Go(func() {
				machine.MoveTo(processor)
				job.Run(processor, w.Settle)
				settled.Wait(func() { isFree = false })
				job.Run(processor, cycle)
				warm.Wait(func() { began, model.profile = machine.Elapsed(), p.profile })
				if withProfile {
					p.profile.busyUntil[machine.Goroutine()] = machine.Span(began)
				}
				job.Run(processor, cycle)
				done.Wait(func() { p.took, isFree = machine.Elapsed()-began, true })
			})
		}
		workers.Wait()
		if err := job.Stop(); err != nil {
			machine.Failf("%v", err)
		}
	})
	p.perSecond = float64(cycle*procs) / p.took.Seconds()
	return p, err
}
