package experiments

import (
	"runtime"
	"slices"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/pools"
)

// Selectors repeats a comparison of ways to choose a shard.
func Selectors() measure.Experiment {
	published := map[string]float64{"procPin": 3.949, "stack-address": 10.17}
	var timed, choices, traces []measure.Contender
	for _, s := range pools.Selectors {
		timed = append(timed, churning(published, s.Design)...)
		choices = append(choices, measure.Contender{Name: s.Name, Run: func(r *measure.Round) {
			r.Parallel(func(_, n int) { runtime.KeepAlive(s.Choose(n)) })
		}})
		traces = append(traces, measure.Contender{Name: s.Name, Run: func(r *measure.Round) {
			selectorsTrace(r, s.New().(pools.Traceable).NewTrace())
		}})
	}
	timed = append(timed, churning(nil, pools.Libraries...)...)

	return measure.Experiment{
		Name:  "selectors",
		Title: "How a shard is chosen: locality against balance",
		About: "The same sharded lock-free stack, with four ways to choose the shard. Any of them can spread " +
			"the load. Only the processor's number keeps a shard's cache line on one core.",
		Source: `Alexsander Hamir, "When Optimization Backfires", 8 threads, 1,000 to 2,000 goroutines`,
		Workloads: []measure.Workload{{
			Name: "get-put", About: "Get, write to and Put one object",
			Goroutines: []int{1000, 2000}, Contenders: timed,
		}, {
			Name: "choice", About: "Choose a shard, and nothing else",
			Contenders: choices,
		}, {
			Name: "why",
			About: "Get and Put, slowed by counters: the busiest shard's load over the mean, failed CAS, " +
				"and Gets that find their shard last used by another processor",
			Goroutines: []int{2000}, Contenders: traces,
			Unit: "peak-load", SeriesX: "shard", SeriesY: "load-%",
		}},
		Claims: selectorsClaims(),
	}
}

func selectorsTrace(r *measure.Round, trace *pools.Trace) {
	r.Parallel(func(_, n int) { trace.Churn(n) })
	loads := trace.Loads()
	for shard, load := range loads {
		r.Point(float64(shard), 100*float64(load)/float64(r.N))
	}
	r.Report("peak-load", float64(slices.Max(loads))*float64(len(loads))/float64(r.N))
	r.PerOp("failed-CAS", float64(trace.FailedCAS()))
	r.PerOp("P-changes", float64(trace.Moves()))
}

func selectorsClaims() []measure.Claim {
	cost, choice := figuresOf("get-put", ""), figuresOf("choice", "")
	atomics := figuresOf("get-put", measure.AtomicShare)
	load, changes := figuresOf("why", ""), figuresOf("why", "P-changes/op")
	const halfway = (17.7 + 55.9) / 2
	return []measure.Claim{{
		Text: "Locality beats balance: choosing by stack address is over twice as slow as by procPin", Published: "2.58×",
		Of: cost("stack-address"), Over: cost("procPin"), Holds: halfTheEffect(2.58),
	}, {
		Text: "The choice itself is cheaper by stack address", Published: "cheaper",
		Of: choice("stack-address"), Over: choice("procPin"), Holds: measure.AtMost(1),
	}, {
		Text: "Stack addresses spread the load evenly", Published: "even",
		Of: load("stack-address"), Holds: measure.AtMost(1.25),
	}, {
		Text: "Atomic operations take a small share of CPU by procPin", Published: "17.7%",
		Of: atomics("procPin"), Holds: measure.AtMost(halfway),
	}, {
		Text: "They take a large share by stack address", Published: "55.9%",
		Of: atomics("stack-address"), Holds: measure.AtLeast(halfway),
	}, {
		Text: "By procPin, under one Get in 1,000 finds its shard last used by another processor",
		Of:   changes("procPin"), Holds: measure.AtMost(0.001),
	}, {
		Text: "By stack address, over one Get in 100 does",
		Of:   changes("stack-address"), Holds: measure.AtLeast(0.01),
	}, {
		Text: "Choosing by goroutine id is slower than by procPin",
		Of:   cost("goroutine-id"), Over: cost("procPin"), Holds: measure.AtLeast(1),
	}, {
		Text: "Choosing at random is slower than by procPin",
		Of:   cost("random"), Over: cost("procPin"), Holds: measure.AtLeast(1),
	}}
}
