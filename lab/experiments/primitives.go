package experiments

import (
	"fmt"
	"slices"
	"strings"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/pools"
)

// primitivesCrowd is the "thousands of goroutines" of the HighConcurrency rows.
const primitivesCrowd = 2000

var primitivesPublished = map[string]float64{
	"ShardedAtomicBasedPool":                       4.332,
	"ShardedRingBufferCondPool":                    7.796,
	"ShardedMutexRingBufferPool":                   8.202,
	"ShardedGoroutineIDPool":                       24.24,
	"ShardedChannelBasedPool":                      26.05,
	"ChannelBasedPool":                             48.22,
	"MutexRingBufferPoolHighConcurrency":           206.5,
	"ProcPinnedMutexRingBufferPool":                210.0,
	"ProcPinnedMutexRingBufferPoolHighConcurrency": 210.1,
	"RingBufferCondPool":                           211.7,
	"MutexRingBufferPool":                          215.5,
	"AtomicBasedPool":                              349.0,
}

// Primitives repeats a comparison of twelve pools built from locks, channels
// and atomics.
func Primitives() measure.Experiment {
	return measure.Experiment{
		Name:  "primitives",
		Title: "Twelve pools built from locks, channels and atomics",
		About: "A sharded pool has one shard for each processor, chosen by pinning, and caches the shard's " +
			"index in the object for Put. The lock-free stacks carry a version in their head, which makes " +
			"them safe from the ABA fault. The goroutine-id pool shards those stacks.",
		Source: `Alexsander Hamir, "Go Primitives Performance Benchmark", 8 threads`,
		Workloads: []measure.Workload{{
			Name: "get-put",
			About: fmt.Sprintf("Get, write to and Put one object; the HighConcurrency rows use at least %d goroutines",
				primitivesCrowd),
			Contenders: primitivesContenders(),
		}, {
			Name: "steps",
			About: "The same, adding one technique at a time to the lock-free stack; " +
				"without a pin, a shard is chosen at random",
			Contenders: churning(nil, slices.Concat(pools.Steps, pools.Libraries)...),
		}},
		Claims: primitivesClaims(),
		Notes:  primitivesThroughput,
	}
}

func primitivesClaims() []measure.Claim {
	row, step := figuresOf("get-put", ""), figuresOf("steps", "")
	return []measure.Claim{{
		Text: "Sharding, pinning and index caching together make the lock-free stack about 80 times faster", Published: "80.5×",
		Of: row("AtomicBasedPool"), Over: row("ShardedAtomicBasedPool"), Holds: halfTheEffect(80.5),
	}, {
		Text: "Pinning alone makes the mutex ring slightly faster", Published: "1.026×",
		Of: row("MutexRingBufferPool"), Over: row("ProcPinnedMutexRingBufferPool"), Holds: measure.Between(1, 1.1),
	}, {
		Text: "Pinning alone gains nothing with thousands of goroutines", Published: "0.98×",
		Of: row("MutexRingBufferPoolHighConcurrency"), Over: row("ProcPinnedMutexRingBufferPoolHighConcurrency"),
		Holds: measure.AtMost(1.1),
	}, {
		Text: "Sharded, the lock-free stack is nearly twice as fast as the mutex ring", Published: "1.89×",
		Of: row("ShardedMutexRingBufferPool"), Over: row("ShardedAtomicBasedPool"), Holds: halfTheEffect(1.89),
	}, {
		Text: "Not sharded, the lock-free stack is half as slow again as the mutex ring", Published: "1.62×",
		Of: row("AtomicBasedPool"), Over: row("MutexRingBufferPool"), Holds: halfTheEffect(1.62),
	}, {
		Text: "One channel is several times faster than one mutex ring", Published: "4.47×",
		Of: row("MutexRingBufferPool"), Over: row("ChannelBasedPool"), Holds: halfTheEffect(4.47),
	}, {
		Text: "Step 1: sharding alone makes the stack faster",
		Of:   step("one-stack"), Over: step("sharding"), Holds: measure.AtLeast(1),
	}, {
		Text: "Step 2: choosing the shard by pinning makes it faster again",
		Of:   step("sharding"), Over: step("sharding+pinning"), Holds: measure.AtLeast(1),
	}, {
		Text: "Step 3: caching the index for Put makes it faster again",
		Of:   step("sharding+pinning"), Over: step("sharding+pinning+caching"), Holds: measure.AtLeast(1),
	}, {
		Text: "pool.Pool is faster than the published winner",
		Of:   row("ShardedAtomicBasedPool"), Over: row("pool.Pool"), Holds: measure.AtLeast(1),
	}}
}

// primitivesContenders follows a design with its HighConcurrency row, if the source has one.
func primitivesContenders() (all []measure.Contender) {
	for _, c := range churning(primitivesPublished, slices.Concat(pools.Libraries, pools.Primitives)...) {
		all = append(all, c)
		name := c.Name + "HighConcurrency"
		if published, ok := primitivesPublished[name]; ok {
			all = append(all, measure.Contender{Name: name, Published: published, Run: func(r *measure.Round) {
				r.Goroutines = max(r.Goroutines, primitivesCrowd)
				c.Run(r)
			}})
		}
	}
	return all
}

// primitivesThroughput derives throughput from the time. The source's own
// throughput column is not the inverse of its time column, so it is not shown.
func primitivesThroughput(res *measure.Result) []string {
	var rates []string
	for _, c := range primitivesContenders() {
		if m := res.Metric(figuresOf("get-put", "")(c.Name)); m != nil {
			rates = append(rates, fmt.Sprintf("%s %.1f", c.Name, 1e3/m.Median))
		}
	}
	if rates == nil {
		return nil
	}
	return []string{"Millions of operations a second, as the inverse of the time: " + strings.Join(rates, ", ") + "."}
}
