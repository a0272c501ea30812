package experiments

import (
	"io"
	"sync"
	"time"

	"github.com/percore/percore/lab/measure"
)

const (
	writersRate       = 100_000 // records a second, from all goroutines together
	writersStall      = 20 * time.Millisecond
	writersStallEvery = 50 * time.Millisecond
)

func writersStalls() measure.Workload {
	return measure.Workload{
		Name: "stalls",
		About: "One of 100,000 Writes a second, from when it was due, " +
			"while the destination stalls for 20 ms in every 50",
		Goroutines: []int{4}, FixedGoroutines: true, Ops: writersRate / 10, Rounds: 6, Unit: measure.P99,
		Contenders: writersContenders(writersOfferSteadily),
	}
}

// A writersStaller is a destination whose first call after a pause hangs.
type writersStaller struct{ nextStall time.Time }

func (d *writersStaller) Write(p []byte) (int, error) {
	if now := time.Now(); now.After(d.nextStall) {
		d.nextStall = now.Add(writersStallEvery)
		time.Sleep(writersStall)
	}
	return len(p), nil
}

func writersOfferSteadily(r *measure.Round, open slabsOpener, lossy bool) {
	writersDeliver(r, open, lossy, new(writersStaller), func(w io.WriteCloser) { writersPaceAll(r, w) })
}

// writersPaceAll writes r.N records at writersRate, closes w, and reports the latencies.
func writersPaceAll(r *measure.Round, w io.WriteCloser) {
	period := time.Second * time.Duration(r.Goroutines) / writersRate
	samples := writersSamples(r)
	var wg sync.WaitGroup
	for _, latencies := range samples {
		wg.Go(func() { r.Check(writersPace(w, period, latencies)) })
	}
	wg.Wait()
	r.Check(w.Close())
	writersReportLatencies(r, samples)
}

// writersPace writes a record each period. A record's latency is the time in
// its Write, plus the time by which earlier Writes have put it behind. So one
// long wait counts against every record that it delays, and a late timer
// against none.
func writersPace(w io.Writer, period time.Duration, latencies []time.Duration) error {
	record := slabsEncode(nil, 0)
	start := time.Now()
	var behind time.Duration
	for i := range latencies {
		time.Sleep(time.Duration(i)*period - time.Since(start))
		began := time.Now()
		if _, err := w.Write(record); err != nil {
			return err
		}
		latencies[i] = behind + time.Since(began)
		behind = max(0, latencies[i]-period)
	}
	return nil
}
