package experiments

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

const (
	retentionBursts   = 8 // after the first
	retentionRequests = 16
)

var retentionReply = bytes.Repeat([]byte(`{"id":1234,"name":"a line of the reply"},`), 50)

// Retention shows what a pool's way of ageing costs a service whose load comes in bursts.
func Retention() measure.Experiment {
	const timed = "pool.Pool with IdleTimeout"
	made := func(contender string, collections int) measure.Ref {
		return measure.Ref{Workload: "bursts", Contender: contender, Param: collections}
	}
	return measure.Experiment{
		Name:  "retention",
		Title: "Costly objects through quiet spells: ageing by collection or by the clock",
		About: "Bursts of 16 requests each hold a gzip.Writer. Between bursts, forced GC cycles stand for the rest of " +
			"the program's work. Writers made are counted over all 9 bursts; time, bytes and latency leave out the " +
			"first, which is cold for everyone. Kept is the heap that the pool holds when a burst arrives.",
		Workloads: []measure.Workload{{
			Name: "bursts", About: "Compress a 2 KB reply; latency counts from the start of its burst",
			Goroutines: []int{retentionRequests}, FixedGoroutines: true,
			Sweep: measure.Sweep{Name: "collections", Values: []int{1, 2, 4}},
			Unit:  "writers-made", Ops: retentionBursts * retentionRequests, Rounds: measure.MinRounds,
			Contenders: []measure.Contender{
				{Name: "sync.Pool", Run: func(r *measure.Round) {
					var p sync.Pool
					get := func() *gzip.Writer { zw, _ := p.Get().(*gzip.Writer); return zw }
					gzipBursts(r, &zipperPool{get: get, put: func(zw *gzip.Writer) { p.Put(zw) }})
				}},
				{Name: "pool.Pool", Ours: true, Run: gzipBurstsWithTimeout(0)},
				{Name: timed, Ours: true, Run: gzipBurstsWithTimeout(time.Minute)},
			},
		}},
		Claims: []measure.Claim{{
			Text: "With 4 collections between bursts, pool.Pool makes no more writers than sync.Pool",
			Of:   made("pool.Pool", 4), Over: made("sync.Pool", 4), Holds: measure.AtMost(1),
		}, {
			Text: "With IdleTimeout it makes at most a quarter as many",
			Of:   made(timed, 4), Over: made("sync.Pool", 4), Holds: measure.AtMost(0.25),
		}},
	}
}

func gzipBurstsWithTimeout(timeout time.Duration) func(*measure.Round) {
	return func(r *measure.Round) {
		p := &pool.Pool[*gzip.Writer]{IdleTimeout: timeout}
		gzipBursts(r, &zipperPool{get: p.Get, put: p.Put})
	}
}

// A zipperPool's get returns nil for a miss.
type zipperPool struct {
	get  func() *gzip.Writer
	put  func(*gzip.Writer)
	made atomic.Int64
}

func gzipBursts(r *measure.Round, p *zipperPool) {
	defer pauseGC()()
	settleGC()
	empty := measure.LiveHeap()
	p.serveBurst(r)

	var latencies [][]time.Duration
	var kept float64
	for range retentionBursts {
		ticktest.Collect(r.Param)
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		kept += max(0, float64(m.HeapAlloc)-empty)
		r.Time(func() { latencies = append(latencies, p.serveBurst(r)) })
	}
	r.Report("writers-made", float64(p.made.Load()))
	r.Report("kept-B", kept/retentionBursts)
	r.Latencies(latencies...)
}

// serveBurst has all of its requests hold a writer at once, as they would while
// waiting for their clients, and returns their latencies.
func (p *zipperPool) serveBurst(r *measure.Round) []time.Duration {
	latencies := make([]time.Duration, retentionRequests)
	var holding, served sync.WaitGroup
	holding.Add(len(latencies))
	start := time.Now()
	for i := range latencies {
		served.Go(func() {
			zw := p.get()
			if zw == nil {
				zw = gzip.NewWriter(nil)
				p.made.Add(1)
			}
			holding.Done()
			holding.Wait()
			zw.Reset(io.Discard)
			_, err := zw.Write(retentionReply)
			r.Check(errors.Join(err, zw.Close()))
			p.put(zw)
			latencies[i] = time.Since(start)
		})
	}
	served.Wait()
	return latencies
}
