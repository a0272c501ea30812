package experiments

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

const allocBatch = 10_000

var allocSizes = []int{8, 64, 256, 1 << 10, 4 << 10, 32 << 10}

// Alloc repeats a measurement of when a pool is faster than the allocator.
func Alloc() measure.Experiment {
	return measure.Experiment{
		Name:  "alloc",
		Title: "When a pool pays",
		About: "A pool against the allocator, whose time includes the GC cycles that it causes. Pooled objects " +
			"are cleared, since new ones are. The lab's heap is small, so its cycles are cheap and frequent.",
		Source: `Hang Chu, "The Idea Behind sync.Pool", 4 threads`,
		Workloads: []measure.Workload{{
			Name: "ten-thousand", About: "Obtain and use 10,000 objects of 8 bytes, one after another",
			Goroutines: []int{1},
			Contenders: []measure.Contender{
				{Name: "heap", Published: 236_638, Run: allocWordsFromHeap(allocBatch)},
				{Name: "sync.Pool", Published: 249_298, Run: allocWordsFromSyncPool(allocBatch)},
				{Name: "pool.Pool", Ours: true, Run: allocWordsFromPool(allocBatch)},
				{Name: "pool.Local", Ours: true, Run: allocWordsFromLocal(allocBatch)},
			},
		}, {
			Name: "parallel", About: "Obtain and use one object of 8 bytes; the published rival's stays on the stack",
			Contenders: []measure.Contender{
				{Name: "heap", Run: allocWordsFromHeap(1)},
				{Name: "stack", Published: 0.674, Run: allocWordsOnStack},
				{Name: "sync.Pool", Published: 10.9, Run: allocWordsFromSyncPool(1)},
				{Name: "pool.Pool", Ours: true, Run: allocWordsFromPool(1)},
				{Name: "pool.Local", Ours: true, Run: allocWordsFromLocal(1)},
			},
		},
			allocSweep[uintptr]("no-pointers", "that holds no pointers"),
			allocSweep[*byte]("pointers", "made of pointers"),
		},
		Claims: allocClaims(),
		Notes:  allocBreakEvens,
	}
}

func allocClaims() []measure.Claim {
	batch, bytes := figuresOf("ten-thousand", ""), figuresOf("ten-thousand", measure.Bytes)
	parallel := figuresOf("parallel", "")
	return []measure.Claim{{
		Text: "For 8-byte objects, sync.Pool is no faster than allocating", Published: "1.05×",
		Of: batch("sync.Pool"), Over: batch("heap"), Holds: measure.AtLeast(1),
	}, {
		Text: "Without a pool, 10,000 of them take 80,000 bytes", Published: "80,000 B",
		Of: bytes("heap"), Holds: measure.Between(79_000, 81_000),
	}, {
		Text: "With sync.Pool they take next to none", Published: "0 B",
		Of: bytes("sync.Pool"), Holds: measure.AtMost(800),
	}, {
		Text: "A parallel Put and Get is 16 times slower than a loop that allocates nothing", Published: "16×",
		Of: parallel("sync.Pool"), Over: parallel("stack"), Holds: halfTheEffect(16),
	}, {
		Text: "It is also 16 times slower than a real heap allocation", Published: "16×",
		Of: parallel("sync.Pool"), Over: parallel("heap"), Holds: halfTheEffect(16),
	}, {
		Text: "pool.Pool is faster than allocating, even for 8-byte objects",
		Of:   batch("heap"), Over: batch("pool.Pool"), Holds: measure.AtLeast(1),
	}}
}

// allocBreakEvens reports, for each pool, the size from which it beats the heap
// at every size measured.
func allocBreakEvens(res *measure.Result) (notes []string) {
	for _, workload := range []string{"no-pointers", "pointers"} {
		for _, name := range []string{"sync.Pool", "pool.Pool"} {
			var ratios []*measure.Estimate
			for _, size := range allocSizes {
				ratios = append(ratios, res.Ratio(
					measure.Ref{Workload: workload, Contender: name, Param: size},
					measure.Ref{Workload: workload, Contender: "heap", Param: size}))
			}
			if !slices.Contains(ratios, nil) {
				notes = append(notes, fmt.Sprintf("With %s, %s %s.", strings.ReplaceAll(workload, "-", " "), name, allocBreakEven(ratios)))
			}
		}
	}
	return notes
}

// allocBreakEven describes a pool's time over the heap's at each of allocSizes.
func allocBreakEven(ratios []*measure.Estimate) string {
	first := len(ratios)
	for first > 0 && !ratios[first-1].Rough && ratios[first-1].Hi < 1 {
		first--
	}
	switch first {
	case 0:
		return fmt.Sprintf("beats the heap at every size, from %d bytes", allocSizes[0])
	case len(ratios):
		return fmt.Sprintf("is not shown to beat the heap at the largest size, %d bytes", allocSizes[first-1])
	}
	return fmt.Sprintf("breaks even by %d bytes: it beats the heap from there up, and not clearly at %d",
		allocSizes[first], allocSizes[first-1])
}

// allocSweep compares objects of each size, made of pointer-sized elements E.
func allocSweep[E any](name, kind string) measure.Workload {
	return measure.Workload{
		Name: name, About: "Obtain one zeroed object " + kind,
		Sweep: measure.Sweep{Name: "size", Values: allocSizes},
		Contenders: []measure.Contender{{
			Name: "heap", Run: func(r *measure.Round) {
				length := allocLength(r)
				r.Parallel(func(_, n int) {
					for range n {
						runtime.KeepAlive(&allocSlice[E](length)[0])
					}
				})
			},
		}, {
			Name: "sync.Pool", Run: func(r *measure.Round) {
				p := sync.Pool{New: func() any { return new(make([]E, allocLength(r))) }}
				r.Parallel(func(_, n int) {
					for range n {
						s := p.Get().(*[]E)
						clear(*s)
						p.Put(s)
					}
				})
			},
		}, {
			Name: "pool.Pool", Ours: true, Run: func(r *measure.Round) {
				p := pool.Pool[*[]E]{New: func() *[]E { return new(make([]E, allocLength(r))) }}
				r.Parallel(func(_, n int) {
					for range n {
						s := p.Get()
						clear(*s)
						p.Put(s)
					}
				})
			},
		}},
	}
}

func allocLength(r *measure.Round) int { return r.Param / (bits.UintSize / 8) }

// allocSlice is not inlined, so that its result is on the heap.
//
//go:noinline
func allocSlice[E any](length int) []E { return make([]E, length) }
