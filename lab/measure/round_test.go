package measure_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/cputime"
	"github.com/percore/percore/lab/measure"
)

// playOnce runs one round of w, with run as its only contender.
func playOnce(t *testing.T, w measure.Workload, run func(*measure.Round)) *measure.Row {
	t.Helper()
	w.Contenders = []measure.Contender{{Name: "only", Run: run}}
	return measureWorkload(t, w, measure.Options{Rounds: 1}).Cases[0].Rows[0]
}

func TestParallelSharesOutEveryOperation(t *testing.T) {
	for _, procs := range []int{1, 2, 16} {
		for _, goroutines := range []int{1, 3, 2000} {
			shares := make([]int, goroutines)
			playOnce(t, measure.Workload{Ops: 1000, Procs: []int{procs}, Goroutines: []int{goroutines}}, func(r *measure.Round) {
				var all sync.WaitGroup // they must run at the same time
				all.Add(goroutines)
				r.Parallel(func(g, n int) { shares[g] = n; all.Done(); all.Wait() })
			})
			total := 0
			for _, n := range shares {
				total += n
			}
			if total != 1000 || slices.Max(shares)-slices.Min(shares) > 1 {
				t.Errorf("%d procs, %d goroutines: %d operations, in shares of %d to %d", procs, goroutines, total, slices.Min(shares), slices.Max(shares))
			}
		}
	}
}

func TestOnlyTimedSectionsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		row := playOnce(t, measure.Workload{Ops: 5, Procs: []int{1}, Goroutines: []int{3}}, func(r *measure.Round) {
			time.Sleep(time.Hour)
			r.ParallelThen(func(g, _ int) { time.Sleep(time.Duration(100 * g)) }, func() { time.Sleep(40 * time.Nanosecond) })
			time.Sleep(time.Hour)
			r.Time(func() { time.Sleep(10 * time.Nanosecond) })
			time.Sleep(time.Hour)
			r.N = 10
		})
		if got, want := row.Metric(measure.Time).Median, (200.0+40+10)/10; got != want {
			t.Errorf("got %v ns/op, want %v", got, want)
		}
	})
}

var sink []byte

func TestAllocationsAreThoseOfTheLoop(t *testing.T) {
	row := playOnce(t, measure.Workload{Ops: 10_000, Goroutines: []int{1}}, func(r *measure.Round) {
		for range r.N {
			sink = make([]byte, 1024)
		}
		r.Parallel(func(_, n int) {
			for range 2 * n {
				sink = make([]byte, 64)
			}
		})
	})
	allocs, bytes := row.Metric(measure.Allocs).Median, row.Metric(measure.Bytes).Median
	if allocs < 2 || allocs > 2.1 || bytes < 128 || bytes > 140 {
		t.Errorf("got %v allocs/op and %v B/op, want 2 and 128", allocs, bytes)
	}
}

// useCPU computes until the process has used d more CPU time, however long a busy
// machine takes to grant it.
func useCPU(d time.Duration) {
	start := cputime.Used()
	for cputime.Used()-start < d {
		for range 1_000_000 {
			// Spend the time here, and not in the system call.
		}
	}
}

func TestCoresIsCPUTimeOverWallTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the wall time is the bubble's, and the CPU time is real
		const busy, wall = 50 * time.Millisecond, 2 * time.Second
		var most time.Duration
		cores := playOnce(t, measure.Workload{Ops: 1}, func(r *measure.Round) {
			useCPU(busy) // off the clock
			before := cputime.Used()
			r.Time(func() { useCPU(busy); time.Sleep(wall) })
			most = cputime.Used() - before
		}).Metric(measure.Cores).Median
		if used := time.Duration(math.Round(cores * float64(wall))); used < busy || used > most {
			t.Errorf("%v cores for %v are %v of CPU time, want %v to %v", cores, wall, used, busy, most)
		}
	})
}

func TestLatencies(t *testing.T) {
	var odd, even []time.Duration
	for d := time.Duration(1); d < 1000; d += 2 {
		odd, even = append(odd, d), append(even, d+1)
	}
	row := playOnce(t, measure.Workload{Ops: 1}, func(r *measure.Round) { r.Latencies(odd, even) })
	for unit, want := range map[string]float64{measure.P50: 500, measure.P95: 950, measure.P99: 990, measure.P999: 999} {
		if got := row.Metric(unit).Median; got != want {
			t.Errorf("%s is %v, want %v", unit, got, want)
		}
	}
	if row.Metric(measure.Time) != nil {
		t.Error("an untimed round has a time")
	}
}

func TestDirIsRemovedAfterTheRound(t *testing.T) {
	var dir string
	playOnce(t, measure.Workload{Ops: 1}, func(r *measure.Round) {
		dir = r.Dir()
		r.Check(os.WriteFile(filepath.Join(dir, "log"), nil, 0o666))
	})
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("Stat(%q): %v", dir, err)
	}
}
