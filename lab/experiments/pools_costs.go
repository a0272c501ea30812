package experiments

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// poolsCosts are the workloads that show what a pool's speed may be bought with.
func poolsCosts() []measure.Workload {
	// On one processor, what a pool does in the background is on the clock too.
	gcCost := func(name, about, param string, values []int, job batchJob) measure.Workload {
		return measure.Workload{
			Name: name, About: about, Ops: 4, Sweep: measure.Sweep{Name: param, Values: values},
			Procs: []int{1}, FixedProcs: true, FixedGoroutines: true,
			Contenders: bothPools(job),
		}
	}
	return []measure.Workload{{
		Name: "idle", About: "100 Gets, then 100 Puts, with many more objects idle; an operation is one object",
		Sweep:      measure.Sweep{Name: "objects", Values: []int{1000, 1_000_000}},
		Contenders: bothPools(burstAboveIdle),
	}, {
		Name: "wander", About: "Objects created for one task that works on each processor in turn",
		Procs: []int{2, 8}, FixedGoroutines: true, Goroutines: []int{1},
		Sweep: measure.Sweep{Name: "held", Values: []int{4, 100}},
		Unit:  "New-calls", Ops: 1, Rounds: measure.MinRounds,
		Contenders: bothPools(wander),
	}, {
		Name: "footprint", About: "Bytes that a pool allocates, itself included, when one processor uses it",
		Procs: []int{2, 64}, FixedGoroutines: true, Goroutines: []int{1},
		Unit: "pool-B", Ops: 1, Rounds: 1,
		Contenders: footprints(func(*measure.Round) int { return 1 }),
	}, {
		Name: "footprint-all", About: "The same when the processors use it in turn",
		Procs: []int{2, 64}, FixedGoroutines: true, Goroutines: []int{1},
		Unit: "pool-B", Ops: 1, Rounds: 1,
		Contenders: footprints(func(r *measure.Round) int { return r.Procs }),
	},
		gcCost("gc-pools", "A GC cycle with many pools in use", "pools", []int{1, 5000}, gcWithPools),
		gcCost("gc-and-use", "The same with each pool's one Get and Put on the clock too", "pools", []int{5000}, gcAndUse),
		gcCost("gc-objects", "A GC cycle with many objects in one pool", "objects", []int{1, 20_000}, gcWithObjects),
		gcCost("gc-dropped", "A GC cycle some time after many pools were used and dropped", "pools", []int{1, 5000}, gcAfterPools),
	}
}

func poolsCostClaims() []measure.Claim {
	ours := func(workload string, param int) measure.Ref {
		return measure.Ref{Workload: workload, Contender: "pool.Pool", Param: param}
	}
	return []measure.Claim{{
		Text: "Time stays flat from 1,000 to 1,000,000 idle objects",
		Of:   ours("idle", 1_000_000), Over: ours("idle", 1000), Holds: measure.AtMost(1.25),
	}, wanderClaim(4), wanderClaim(100), {
		Text: "A GC cycle with 5,000 pools in use runs at 0.7 of its speed with sync.Pool, or more",
		Of:   measure.Ref{Workload: "gc-pools", Contender: "sync.Pool", Param: 5000}, Over: ours("gc-pools", 5000), Holds: measure.AtLeast(0.7),
	}, {
		Text: "Pools that were dropped add nothing to a GC cycle",
		Of:   ours("gc-dropped", 5000), Over: ours("gc-dropped", 1), Holds: measure.AtMost(1.5),
	}}
}

// beyondAllowance is the objects that wandering work made, less those that its
// traffic paid for: one for each 500 Gets, up to 65 a processor.
const beyondAllowance = "beyond-allowance"

func wanderClaim(held int) measure.Claim {
	return measure.Claim{
		Text:  fmt.Sprintf("Wandering work creates at most twice sync.Pool's objects, plus one for each 500 Gets (%d held)", held),
		Of:    measure.Ref{Workload: "wander", Contender: "pool.Pool", Param: held, Unit: beyondAllowance},
		Over:  measure.Ref{Workload: "wander", Contender: "sync.Pool", Param: held},
		Holds: measure.AtMost(2),
	}
}

// pauseGC keeps pools from ageing until the function it returns is called.
func pauseGC() (resume func()) {
	percent := debug.SetGCPercent(-1)
	return func() { debug.SetGCPercent(percent) }
}

// settleGC lets pools that are no longer used age out.
func settleGC() {
	for range 4 {
		gcAndTick()
	}
}

// gcAndTick runs a GC cycle and gives way to the finalizers that it queued.
func gcAndTick() {
	runtime.GC()
	runtime.Gosched()
}

func burstAboveIdle(r *measure.Round, newPool newBatchPool) {
	defer pauseGC()()
	// One array is far quicker to make than a million objects.
	objects, idle := make([]pooled, r.Param), make([]*pooled, r.Param)
	for i := range idle {
		idle[i] = &objects[i]
	}
	p := newPool(newPooled)
	p.put(idle)
	bursts(r, p, burstLen)
}

// wander has one task Get and Put r.Param objects, long enough for a pool to
// adapt, on one processor after another.
func wander(r *measure.Round, newPool newBatchPool) {
	const laps, burstsPerVisit = 2, 100
	defer pauseGC()()
	created := 0
	p := newPool(func() *pooled { created++; return newPooled() })
	held := make([]*pooled, r.Param)
	visited := 0
	for range laps {
		visited = visitProcessors(r.Procs, func() {
			for range burstsPerVisit {
				p.get(held)
				p.put(held)
			}
		})
	}
	r.Report("New-calls", float64(created))
	gets := laps * r.Procs * burstsPerVisit * r.Param
	r.Report(beyondAllowance, float64(max(0, created-min(gets/500, 65*r.Procs))))
	r.Report("processors-visited", float64(visited))
}

// visitProcessors calls visit n times, one after another. Each caller then
// keeps its processor busy, so that the next has to run on a different one.
// The scheduler may undo that, so it returns how many it did visit.
func visitProcessors(n int, visit func()) int {
	var (
		visitors sync.WaitGroup
		finished atomic.Bool
		visited  = map[int]bool{}
		next     func(left int)
	)
	next = func(left int) {
		id := proc.Pin()
		proc.Unpin(id)
		visited[id] = true
		visit()
		if left == 0 {
			finished.Store(true)
			return
		}
		visitors.Go(func() { next(left - 1) })
		for !finished.Load() {
			waitOnProcessor()
		}
	}
	next(n - 1)
	visitors.Wait()
	return len(visited)
}

func footprints(users func(*measure.Round) int) []measure.Contender {
	return []measure.Contender{
		{Name: "sync.Pool", Run: func(r *measure.Round) {
			footprint(r, users(r), func(p *sync.Pool, x *pooled) { p.Put(x); p.Get() })
		}},
		{Name: "pool.Pool", Ours: true, Run: func(r *measure.Round) {
			footprint(r, users(r), func(p *pool.Pool[*pooled], x *pooled) { p.Put(x); p.Get() })
		}},
	}
}

func footprint[P any](r *measure.Round, users int, use func(*P, *pooled)) {
	const count = 200
	defer pauseGC()()
	objects := make([]pooled, count*users)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	pools := make([]P, count)
	visited := visitProcessors(users, func() {
		for i := range pools {
			use(&pools[i], &objects[i])
		}
		objects = objects[count:]
	})
	runtime.ReadMemStats(&after)
	r.Report("pool-B", float64(after.TotalAlloc-before.TotalAlloc)/count)
	r.Report("processors-visited", float64(visited))
}

// timeGCs times r.N cycles, each after use, which is not timed.
func timeGCs(r *measure.Round, use func()) {
	defer pauseGC()()
	settleGC()
	for range r.N {
		use()
		r.Time(gcAndTick)
	}
}

// usePools returns a function that Gets and Puts some objects in each of some
// new pools.
func usePools(newPool newBatchPool, pools, objects int) func() {
	all := make([]batchPool, pools)
	for i := range all {
		all[i] = newPool(newPooled)
	}
	held := make([]*pooled, objects)
	return func() {
		for _, p := range all {
			p.get(held)
			p.put(held)
		}
		clear(held)
	}
}

func gcWithPools(r *measure.Round, newPool newBatchPool) {
	timeGCs(r, usePools(newPool, r.Param, 1))
}

// gcAndUse includes what a pool leaves for its first call after a cycle.
func gcAndUse(r *measure.Round, newPool newBatchPool) {
	use := usePools(newPool, r.Param, 1)
	use()
	defer pauseGC()()
	gcAndTick()
	r.Time(func() {
		for range r.N {
			use()
			gcAndTick()
		}
	})
}

func gcWithObjects(r *measure.Round, newPool newBatchPool) {
	timeGCs(r, usePools(newPool, 1, r.Param))
}

func gcAfterPools(r *measure.Round, newPool newBatchPool) {
	usePools(newPool, r.Param, 1)()
	timeGCs(r, usePools(newPool, 1, 1))
}
