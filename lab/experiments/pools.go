package experiments

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// Each contender spells out its own loop: a shared one would call it through
// an interface or a dictionary, which costs as much as the pool does.

const (
	burstLen     = 100
	handOffLen   = 256
	handOffDepth = 8 // batches in flight
)

// fewAndManyProcs are the GOMAXPROCS values that show whether a cost grows with it.
var fewAndManyProcs = []int{2, 64}

// A pooled is large enough that two of them share no cache line.
type pooled struct {
	uses int64
	_    [248]byte
}

func (x *pooled) reset() { x.uses = 0 }

func newPooled() *pooled { return new(pooled) }
func newPooledAny() any  { return new(pooled) }

// Pools compares pool.Pool with sync.Pool, in time and in memory.
func Pools() measure.Experiment {
	return measure.Experiment{
		Name:  "pools",
		Title: "pool.Pool against sync.Pool",
		About: "The time to get and put 256-byte objects, one at a time, in bursts and across goroutines; " +
			"then whether that speed is paid for in objects, memory or GC time.",
		Workloads: slices.Concat(poolsSpeed(), poolsShapes(), poolsSlowPaths(), poolsCosts()),
		Claims: slices.Concat([]measure.Claim{
			speedGoal("get-put", 1, "pool.Pool", "sync.Pool", 1.2),
			speedGoal("get-put", 2, "pool.Pool", "sync.Pool", 1.3),
			speedGoal("get-put", 2, "pool.Pool with limits", "sync.Pool", 1.2),
			speedGoal("reset", 2, "pool.Pool", "sync.Pool", 1),
			speedGoal("get-put", 2000, "pool.Pool", "sync.Pool", 1.2),
			speedGoal("get-put", 2, "pool.Pool[any]", "sync.Pool", 1),
			speedGoal("get-put", 2, "pool.Local", "sync.Pool", 3.5),
			speedGoal("burst", 2, "pool.Pool", "sync.Pool", 1.5),
			speedGoal("burst", 2, "GetMany, PutMany", "sync.Pool", 5),
			speedGoal("hand-off", 2, "pool.Pool", "sync.Pool", 1.5),
		}, shortBurstClaims(), poolsSlowPathClaims(), poolsCostClaims()),
	}
}

func shortBurstClaims() (claims []measure.Claim) {
	for _, procs := range fewAndManyProcs {
		for _, held := range []int{3, 4, 8, 30} {
			at := measure.Ref{Workload: "short-burst", Procs: procs, Param: held}
			claims = append(claims, speedGoalAt(at, fmt.Sprintf("held=%d, procs=%d", held, procs), "pool.Pool", "sync.Pool", 1.25))
		}
	}
	return claims
}

func poolsSpeed() []measure.Workload {
	return []measure.Workload{{
		Name: "get-put", About: "Get, touch and Put one object",
		Goroutines: []int{1, 2, 2000},
		Contenders: []measure.Contender{
			{Name: "sync.Pool", Run: getPutSync},
			{Name: "pool.Pool", Ours: true, Run: getPutPool},
			{Name: "pool.Pool with limits", Ours: true, Run: getPutLimited},
			{Name: "pool.Pool[any]", Ours: true, Run: getPutAny},
			{Name: "pool.Local", Ours: true, Run: getPutLocal},
			{Name: "pin calls alone (limit)", Run: pinCallsAlone},
		},
	}, {
		Name: "scaling", About: "Get, touch and Put one object, with a goroutine on each processor",
		Procs: measure.ProcsUpToCores(),
		Contenders: []measure.Contender{
			{Name: "sync.Pool", Run: getPutSync},
			{Name: "pool.Pool", Ours: true, Run: getPutPool},
		},
	}, {
		Name: "burst", About: "100 Gets, then 100 Puts; an operation is one object",
		Goroutines: []int{2},
		Contenders: withBatchCalls(burst),
	}, {
		Name: "short-burst", About: "A few Gets, then as many Puts; an operation is one object",
		Goroutines: []int{2}, Procs: fewAndManyProcs,
		Sweep:      measure.Sweep{Name: "held", Values: []int{2, 3, 4, 8, 16, 30}},
		Contenders: bothPools(func(r *measure.Round, newPool newBatchPool) { bursts(r, newPool(newPooled), r.Param) }),
	}, {
		Name: "hand-off", About: "One goroutine Gets batches of 256 and another Puts them; an operation is one object",
		Goroutines: []int{2}, FixedGoroutines: true,
		Contenders: withBatchCalls(handOff),
	}}
}

func getPutSync(r *measure.Round) {
	p := &sync.Pool{New: newPooledAny}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(*pooled)
			x.uses++
			p.Put(x)
		}
	})
}

func getPutPool(r *measure.Round) { getPutOn(r, &pool.Pool[*pooled]{New: newPooled}) }

func getPutLimited(r *measure.Round) {
	getPutOn(r, &pool.Pool[*pooled]{New: newPooled, MaxIdle: 1024, KeepIdle: 16, IdleTimeout: time.Minute})
}

func getPutOn(r *measure.Round, p *pool.Pool[*pooled]) {
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get()
			x.uses++
			p.Put(x)
		}
	})
}

func getPutAny(r *measure.Round) {
	p := &pool.Pool[any]{New: newPooledAny}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(*pooled)
			x.uses++
			p.Put(x)
		}
	})
}

func getPutLocal(r *measure.Round) { getPutLocalOn(r, &pool.Pool[*pooled]{New: newPooled}) }

func getPutLocalOn(r *measure.Round, p *pool.Pool[*pooled]) {
	r.Parallel(func(_, n int) {
		local := p.Local()
		for range n {
			x := local.Get()
			x.uses++
			local.Put(x)
		}
		local.Flush()
	})
}

// pinCallsAlone does what every per-processor pool must, and pools nothing.
func pinCallsAlone(r *measure.Round) {
	r.Parallel(func(_, n int) {
		for range n {
			proc.Unpin(proc.Pin())
			proc.Unpin(proc.Pin())
		}
	})
}

// A batchPool moves a slice of objects at a call, which makes the indirect
// call too rare to matter.
type batchPool struct {
	get, put func([]*pooled)
}

// A newBatchPool makes a pool whose New is create.
type newBatchPool func(create func() *pooled) batchPool

func batchSync(create func() *pooled) batchPool {
	p := &sync.Pool{New: func() any { return create() }}
	return batchPool{
		get: func(batch []*pooled) {
			for i := range batch {
				batch[i] = p.Get().(*pooled)
			}
		},
		put: func(batch []*pooled) {
			for _, x := range batch {
				p.Put(x)
			}
		},
	}
}

func batchOneByOne(create func() *pooled) batchPool {
	p := &pool.Pool[*pooled]{New: create}
	return batchPool{
		get: func(batch []*pooled) {
			for i := range batch {
				batch[i] = p.Get()
			}
		},
		put: func(batch []*pooled) {
			for _, x := range batch {
				p.Put(x)
			}
		},
	}
}

func batchMany(create func() *pooled) batchPool {
	p := &pool.Pool[*pooled]{New: create}
	return batchPool{get: p.GetMany, put: p.PutMany}
}

// A batchJob is a workload's round, for the pools that newPool makes.
type batchJob func(r *measure.Round, newPool newBatchPool)

// bothPools has sync.Pool and pool.Pool do job, an object at a call.
func bothPools(job batchJob) []measure.Contender {
	return []measure.Contender{
		{Name: "sync.Pool", Run: func(r *measure.Round) { job(r, batchSync) }},
		{Name: "pool.Pool", Ours: true, Run: func(r *measure.Round) { job(r, batchOneByOne) }},
	}
}

func withBatchCalls(job batchJob) []measure.Contender {
	many := measure.Contender{Name: "GetMany, PutMany", Ours: true, Run: func(r *measure.Round) { job(r, batchMany) }}
	return append(bothPools(job), many)
}

func burst(r *measure.Round, newPool newBatchPool) {
	bursts(r, newPool(newPooled), burstLen)
}

func bursts(r *measure.Round, p batchPool, length int) {
	r.Parallel(func(_, n int) {
		held := make([]*pooled, length, burstLen) // too long to share a cache line
		for ; n > 0; n -= length {
			batch := held[:min(n, length)]
			p.get(batch)
			p.put(batch)
		}
	})
}

func handOff(r *measure.Round, newPool newBatchPool) {
	p := newPool(newPooled)
	full, empty := make(chan []*pooled, handOffDepth), make(chan []*pooled, handOffDepth)
	for range handOffDepth {
		empty <- make([]*pooled, handOffLen)
	}
	warm := make([]*pooled, (handOffDepth+1)*handOffLen)
	p.get(warm)
	p.put(warm)
	r.Parallel(func(g, _ int) {
		if g == 1 {
			for batch := range full {
				p.put(batch)
				empty <- batch
			}
			return
		}
		for n := r.N; n > 0; n -= handOffLen {
			batch := (<-empty)[:min(n, handOffLen)]
			p.get(batch)
			full <- batch
		}
		close(full)
	})
}
