package measure

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/percore/percore/internal/cputime"
)

// A Round is one contender's turn at one case of a workload. Only the
// goroutine that runs Contender.Run may call its methods, except for Check.
type Round struct {
	// N is the number of operations to do, over all goroutines. A contender
	// that does a different number, such as whole batches, stores that here.
	N          int
	Goroutines int
	Procs      int // GOMAXPROCS, already set
	Param      int // the value of the workload's Sweep

	scratch string // parent of Dir's directories
	dirs    []string
	metrics []metric
	points  []Point

	timed         bool
	parallel      bool // Parallel had more than one core to use
	wall, cpu     time.Duration
	allocs, bytes uint64

	mu  sync.Mutex
	err error
}

type metric struct {
	unit  string
	value float64
}

// Parallel times loop on r.Goroutines goroutines. Goroutine g, counted from 0,
// must do n operations, its share of r.N. The clock starts once the
// goroutines exist and are running on separate cores.
func (r *Round) Parallel(loop func(g, n int)) { r.ParallelThen(loop, func() {}) }

// ParallelThen is Parallel with the clock left running until finish, which
// follows the last loop, has returned. Writers drain and close there.
func (r *Round) ParallelThen(loop func(g, n int), finish func()) {
	total, goroutines := r.N, r.Goroutines
	line := newStartLine(min(goroutines, r.Procs, runtime.NumCPU()))
	r.parallel = line.runners > 1
	var ready, done sync.WaitGroup
	ready.Add(goroutines)
	for g := range goroutines {
		n := total / goroutines
		if g < total%goroutines {
			n++
		}
		done.Go(func() {
			ready.Done()
			line.wait(g)
			loop(g, n)
		})
	}
	ready.Wait()
	r.section(func(startClock func()) {
		line.open(startClock)
		done.Wait()
		finish()
	})
}

// Time times f, on the calling goroutine. The timed sections of a round add up.
func (r *Round) Time(f func()) {
	r.section(func(startClock func()) {
		startClock()
		f()
	})
}

// section adds what f uses after it calls startClock to the round's totals.
func (r *Round) section(f func(startClock func())) {
	var (
		before, after runtime.MemStats
		began         time.Time
		cpu           time.Duration
	)
	startClock := func() { cpu, began = cputime.Used(), time.Now() }
	runtime.ReadMemStats(&before)
	f(startClock)
	r.wall += time.Since(began)
	r.cpu += cputime.Used() - cpu
	runtime.ReadMemStats(&after)
	r.allocs += after.Mallocs - before.Mallocs
	r.bytes += after.TotalAlloc - before.TotalAlloc
	r.timed = true
}

// Report records a metric for this round. The unit has no spaces, as in Go's
// benchmarks: "New/op", "lost-%". One that is "B" or ends in "-B" is shown as
// a size, and one that ends in "-ns" as a duration.
func (r *Round) Report(unit string, value float64) {
	r.checkFinite(value, unit)
	r.metrics = append(r.metrics, metric{unit, value})
}

// checkFinite refuses what has no median and no JSON.
func (r *Round) checkFinite(value float64, what string) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		r.Check(fmt.Errorf("reported %v for %s", value, what))
	}
}

// PerOp reports total divided by r.N, with the unit name+"/op".
func (r *Round) PerOp(name string, total float64) { r.Report(name+"/op", total/float64(r.N)) }

// Latencies reports P50, P95, P99 and P999 of all the samples together. Call
// it once, after the timed section, with a slice from each goroutine.
func (r *Round) Latencies(samples ...[]time.Duration) {
	h := hdrhistogram.New(1, int64(time.Hour), 3)
	for _, s := range samples {
		for _, d := range s {
			r.Check(h.RecordValue(int64(d)))
		}
	}
	if h.TotalCount() == 0 {
		return
	}
	for _, p := range Percentiles {
		r.Report(p.Unit, float64(h.ValueAtPercentile(p.Rank)))
	}
}

// Percentiles are those that Round.Latencies reports.
var Percentiles = []struct {
	Unit string
	Rank float64
}{{P50, 50}, {P95, 95}, {P99, 99}, {P999, 99.9}}

// Point adds to the contender's series, such as memory kept over time. The
// result has the median of each point over the rounds.
func (r *Round) Point(x, y float64) {
	r.checkFinite(x+y, "a point")
	r.points = append(r.points, Point{x, y})
}

// Dir returns a new, empty directory, which is removed after the round.
func (r *Round) Dir() string {
	dir, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		r.Check(err)
		return r.scratch // so that no file lands in the working directory
	}
	r.dirs = append(r.dirs, dir)
	return dir
}

// Check fails the experiment once the round is over if err is not nil, and
// reports whether it is nil. Any goroutine may call it.
func (r *Round) Check(err error) bool {
	if err == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	return false
}

// play runs the round and returns all of its metrics.
func (r *Round) play(run func(*Round)) ([]metric, error) {
	run(r)
	for _, dir := range r.dirs {
		r.Check(os.RemoveAll(dir))
	}
	if !r.timed {
		return r.metrics, r.err
	}
	n, wall := float64(max(r.N, 1)), float64(max(r.wall, 1))
	return append([]metric{
		{Time, wall / n},
		{Allocs, float64(r.allocs) / n},
		{Bytes, float64(r.bytes) / n},
		{Cores, float64(r.cpu) / wall},
	}, r.metrics...), r.err
}

// LiveHeap runs one GC cycle and returns the bytes of heap that survive it.
// The cycle ages every pool.
func LiveHeap() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}
