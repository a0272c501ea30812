package experiments

import (
	"fmt"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// poolsSlowPaths are the workloads that miss the fast path. Each has one
// goroutine, on few processors and on many.
func poolsSlowPaths() []measure.Workload {
	const slowCalls = 30_000 // fixed, because each trial run would have to visit every processor
	alone := func(w measure.Workload) measure.Workload {
		w.Goroutines, w.FixedGoroutines, w.Procs = []int{1}, true, fewAndManyProcs
		return w
	}
	return []measure.Workload{
		alone(measure.Workload{
			Name: "first-use", About: "Make a pool, and Get and Put one object", Ops: 2000,
			Contenders: bothPools(firstUse),
		}),
		alone(measure.Workload{
			Name: "rare", About: "Get and Put one object in each of 200 pools, a few times between GC cycles, which are not timed",
			Sweep: measure.Sweep{Name: "uses", Values: []int{1, 10, 100}}, Ops: 1,
			Contenders: bothPools(func(r *measure.Round, newPool newBatchPool) { betweenGCs(r, newPool, 1, r.Param, 0) }),
		}),
		alone(measure.Workload{
			Name: "after-gc", About: "The first 10 bursts after a GC cycle, in each of 200 busy pools; an operation is one object",
			Sweep: measure.Sweep{Name: "held", Values: []int{1, 8}}, Ops: 1,
			Contenders: bothPools(func(r *measure.Round, newPool newBatchPool) { betweenGCs(r, newPool, r.Param, 10, 1000) }),
		}),
		alone(measure.Workload{
			Name: "miss", About: "A Get that finds nothing, in a pool that every processor has used; New costs nothing",
			Ops: slowCalls, Contenders: bothPools(missEverywhere),
		}),
		alone(measure.Workload{
			Name: "victims", About: "A Get of an object that has been idle through a GC cycle, with some on every processor",
			Ops: 1, Contenders: bothPools(victimsEverywhere),
		}),
		alone(measure.Workload{
			Name: "refused", About: "A Put that MaxIdle refuses while old objects fade, in a pool that every processor has used",
			Ops: slowCalls, Contenders: []measure.Contender{{Name: "pool.Pool", Ours: true, Run: refusedPut}},
		}),
	}
}

func poolsSlowPathClaims() (claims []measure.Claim) {
	for _, workload := range []string{"first-use", "rare", "after-gc", "miss", "victims", "refused"} {
		on := func(procs int) measure.Ref {
			return measure.Ref{Workload: workload, Contender: "pool.Pool", Procs: procs}
		}
		claims = append(claims, measure.Claim{
			Text: fmt.Sprintf("Time stays flat from 2 to 64 processors (%s)", workload),
			Of:   on(64), Over: on(2), Holds: measure.AtMost(1.5),
		})
	}
	return claims
}

func firstUse(r *measure.Round, newPool newBatchPool) {
	defer pauseGC()()
	x, held := newPooled(), make([]*pooled, 1)
	create := func() *pooled { return x }
	r.Time(func() {
		for range r.N {
			p := newPool(create)
			p.get(held)
			p.put(held)
		}
	})
}

// betweenGCs times some bursts in each of many pools after each GC cycle. The
// untimed ones follow them, and are what makes a pool busy.
func betweenGCs(r *measure.Round, newPool newBatchPool, held, timed, untimed int) {
	const pools, warmCycles, cycles = 200, 2, 3
	defer pauseGC()()
	all, batch := make([]batchPool, pools), make([]*pooled, held)
	for i := range all {
		all[i] = newPool(newPooled)
	}
	use := func(bursts int) {
		for _, p := range all {
			for range bursts {
				p.get(batch)
				p.put(batch)
			}
		}
	}
	for cycle := range warmCycles + cycles {
		if cycle < warmCycles {
			use(timed)
		} else {
			r.Time(func() { use(timed) })
		}
		use(untimed / held)
		ticktest.Collect(1)
	}
	r.N = pools * cycles * timed * held
}

// useEverywhere makes a pool adapt to each of the processors, and leaves it empty.
func useEverywhere(r *measure.Round, p batchPool) {
	batch := make([]*pooled, 4)
	p.get(batch)
	visited := visitProcessors(r.Procs, func() {
		for range 100 {
			p.put(batch)
			p.get(batch)
		}
	})
	r.Report("processors-visited", float64(visited))
}

func missEverywhere(r *measure.Round, newPool newBatchPool) {
	defer pauseGC()()
	x := newPooled()
	p := newPool(func() *pooled { return x })
	useEverywhere(r, p)
	batch := make([]*pooled, burstLen)
	r.Time(func() {
		for n := r.N; n > 0; n -= burstLen {
			p.get(batch[:min(n, burstLen)])
		}
	})
}

func victimsEverywhere(r *measure.Round, newPool newBatchPool) {
	const idle = 64 * 200
	defer pauseGC()()
	objects, all := make([]pooled, idle), make([]*pooled, idle)
	for i := range all {
		all[i] = &objects[i]
	}
	p, left, each := newPool(newPooled), all, idle/r.Procs
	visited := visitProcessors(r.Procs, func() {
		p.put(left[:each])
		left = left[each:]
	})
	ticktest.Collect(1)
	r.N = idle / 2 // none of which needs to be private to another processor
	r.Time(func() { p.get(all[:r.N]) })
	r.Report("processors-visited", float64(visited))
}

func refusedPut(r *measure.Round) {
	const limit = 10_000
	defer pauseGC()()
	p := &pool.Pool[*pooled]{New: newPooled, MaxIdle: limit}
	useEverywhere(r, batchPool{get: p.GetMany, put: p.PutMany})
	p.Prewarm(limit)
	ticktest.Collect(2)
	for refused := p.Stats().Refused; p.Stats().Refused == refused; {
		p.Put(newPooled())
	}
	x := newPooled()
	r.Time(func() {
		for range r.N {
			p.Put(x) //poolvet:ignore it is refused each time
		}
	})
}
