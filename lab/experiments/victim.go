package experiments

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/pools"
)

const (
	victimBatch  = 100
	victimBurst  = 10_000
	victimCycles = 5
)

// Victim repeats the measurements that gave sync.Pool its victim cache.
func Victim() measure.Experiment {
	return measure.Experiment{
		Name:  "victim",
		Title: "Ageing across GC cycles: clear, victim cache or never evict",
		About: "The published figures are sync.Pool's before and after it got a victim cache. Here " +
			"clear-at-every-GC stands for the old one. A library cannot clear itself while the world is " +
			"stopped, as the runtime did, so its clearing is no part of the pause.",
		Source: "Austin Clements, Go change 166961, 12 threads",
		Workloads: []measure.Workload{{
			Name: "get-put", About: "Get, write to and Put one object",
			Contenders: victimContenders(victimGetPut, 2.21, 2.00),
		}, {
			Name: "overflow", About: "100 Puts, then 100 Gets, each through an interface",
			Contenders: victimContenders(victimOverflow, 587, 583),
		}, {
			Name: "pause", About: "The stop-the-world time of one GC cycle, with 10,000 idle objects",
			Goroutines: []int{1}, FixedGoroutines: true, Ops: 20, Unit: measure.P50,
			Contenders: victimContenders(victimPause, 5480, 4530),
		}, {
			Name:  "expensive-new",
			About: "Get 100 objects, making 32 KiB of garbage after each, and Put them; New sleeps for 1 ms",
			Ops:   12 * runtime.GOMAXPROCS(0), Contenders: victimContenders(victimExpensiveNew, 3.69e6, 1.25e6),
		}, victimAfterBurst("idle-after-burst", "the pool is never called again", 0),
			victimAfterBurst("trickle-after-burst", "one object stays in use", 100),
		},
		Claims: victimClaims(),
	}
}

func victimClaims() []measure.Claim {
	// change compares the victim cache with clearing, as the source does.
	change := func(text, published, workload, unit string, holds measure.Range) measure.Claim {
		figure := figuresOf(workload, unit)
		return measure.Claim{Text: text, Published: published, Of: figure("sync.Pool"), Over: figure("clear-at-every-GC"), Holds: holds}
	}
	news := figuresOf("expensive-new", "New/op")
	return []measure.Claim{
		change("A victim cache does not slow Get and Put", "0.90× (2.21 to 2.00 ns)", "get-put", "", measure.AtMost(1.1)),
		change("It does not slow an overflow", "0.99× (587 to 583 ns)", "overflow", "", measure.AtMost(1.1)),
		change("It shortens the median pause (the stand-in does not clear in the pause)", "0.83× (5.48 to 4.53 µs)", "pause", measure.P50, halfTheEffect(0.83)),
		change("It shortens the 95th percentile pause (likewise)", "0.77× (6.69 to 5.13 µs)", "pause", measure.P95, halfTheEffect(0.77)),
		change("With an expensive New, it cuts the time to a third", "0.34× (3.69 to 1.25 ms)", "expensive-new", "", halfTheEffect(0.34)),
		change("It cuts the calls to New to a third", "0.31× (40.0 to 12.4)", "expensive-new", "New/op", halfTheEffect(0.31)),
		change("It saves a fifth of the GC cycles", "0.82× (0.39 to 0.32)", "expensive-new", "GCs/op", halfTheEffect(0.82)),
		{
			Text: "pool.Pool cuts the calls to New as well",
			Of:   news("pool.Pool"), Over: news("clear-at-every-GC"), Holds: halfTheEffect(0.31),
		}, {
			Text: "pool.Pool frees a burst within three cycles, though it is never called again",
			Of:   figuresOf("idle-after-burst", "after-3-GCs-B")("pool.Pool"), Holds: measure.AtMost(0),
		},
	}
}

// A victimPool makes a contender's pool, given its New.
type victimPool func(create func() *pools.Object) pools.Pool

func victimContenders(run func(*measure.Round, victimPool), before, after float64) (all []measure.Contender) {
	published := map[string]float64{"clear-at-every-GC": before, "sync.Pool": after}
	for _, policy := range pools.Policies {
		all = append(all, measure.Contender{
			Name: policy.Name, Published: published[policy.Name], Ours: policy.Name == "pool.Pool",
			Run: func(r *measure.Round) { run(r, policy.New) },
		})
	}
	return all
}

func victimGetPut(r *measure.Round, newPool victimPool) {
	p := newPool(pools.NewObject)
	r.Parallel(func(_, n int) { p.Churn(n) })
}

func victimOverflow(r *measure.Round, newPool victimPool) {
	p := newPool(pools.NewObject)
	r.Parallel(func(_, n int) {
		held := victimTake(p, make([]*pools.Object, victimBatch))
		for range n {
			victimReturn(p, held)
			victimTake(p, held)
		}
	})
}

func victimTake(p pools.Pool, held []*pools.Object) []*pools.Object {
	for i := range held {
		held[i] = p.Get()
	}
	return held
}

func victimReturn(p pools.Pool, held []*pools.Object) {
	for _, o := range held {
		p.Put(o)
	}
	clear(held)
}

func victimPause(r *measure.Round, newPool victimPool) {
	p := newPool(pools.NewObject)
	held := make([]*pools.Object, victimBurst)
	pauses := make([]time.Duration, r.N)
	var m runtime.MemStats
	for i := range pauses {
		victimReturn(p, victimTake(p, held))
		victimCollect(p)
		runtime.ReadMemStats(&m)
		pauses[i] = time.Duration(m.PauseNs[(m.NumGC-1)%uint32(len(m.PauseNs))])
	}
	r.Latencies(pauses)
}

func victimExpensiveNew(r *measure.Round, newPool victimPool) {
	var created atomic.Int64
	p := newPool(func() *pools.Object {
		created.Add(1)
		time.Sleep(time.Millisecond)
		return pools.NewObject()
	})
	ballast := make([]byte, 8<<20) // spaces the cycles a few operations apart
	runtime.GC()
	for range victimBatch * min(r.Goroutines, r.N) { // start warm
		p.Put(pools.NewObject())
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.Parallel(func(_, n int) {
		held := make([]*pools.Object, victimBatch)
		for range n {
			for i := range held {
				held[i] = p.Get()
				runtime.KeepAlive(victimGarbage())
			}
			victimReturn(p, held)
		}
	})
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(ballast)
	r.PerOp("New", float64(created.Load()))
	r.PerOp("GCs", float64(after.NumGC-before.NumGC))
}

// victimGarbage is not inlined, so that its result is on the heap.
//
//go:noinline
func victimGarbage() *[32 << 10]byte { return new([32 << 10]byte) }

// victimAfterBurst follows a burst's objects through GC cycles, with some Gets
// and Puts of one object before each.
func victimAfterBurst(name, then string, uses int) measure.Workload {
	run := func(r *measure.Round, newPool victimPool) {
		p := newPool(pools.NewObject)
		held := victimTake(p, make([]*pools.Object, victimBurst))
		burst := make([]weak.Pointer[pools.Object], len(held))
		for i, o := range held {
			burst[i] = weak.Make(o)
		}
		victimReturn(p, held)

		var total float64
		for cycles := range victimCycles + 1 {
			if cycles > 0 {
				p.Churn(uses)
				victimCollect(p)
			}
			kept := victimAliveBytes(burst)
			r.Point(float64(cycles), kept)
			total += kept
			if cycles == 3 {
				r.Report("after-3-GCs-B", kept)
			}
		}
		r.Report("mean-kept-B", total/(victimCycles+1))
		runtime.KeepAlive(p)
	}
	return measure.Workload{
		Name: name, About: "What stays alive of a burst of 10,000 objects, when " + then,
		Goroutines: []int{1}, FixedGoroutines: true, Ops: 1,
		Unit: "mean-kept-B", SeriesX: "GC cycles", SeriesY: "kept-B",
		Contenders: victimContenders(run, 0, 0),
	}
}

func victimCollect(p pools.Pool) {
	if old, ok := p.(*pools.ClearAtGC); ok {
		old.Clear() // the runtime did this as the cycle began
	}
	runtime.GC()
	time.Sleep(time.Millisecond) // libraries hear of a cycle after it, in the background
}

func victimAliveBytes(objects []weak.Pointer[pools.Object]) (bytes float64) {
	for _, w := range objects {
		if o := w.Value(); o != nil {
			bytes += float64(unsafe.Sizeof(*o))
		}
	}
	return bytes
}
