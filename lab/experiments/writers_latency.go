package experiments

import (
	"io"
	"slices"
	"time"

	"github.com/percore/percore/lab/measure"
)

// writersSlowest is the unit of a round's longest Write.
const writersSlowest = "max-ns"

// writersTimeEachWrite shows what the back-off costs the Writes that make it.
func writersTimeEachWrite(r *measure.Round, open slabsOpener, lossy bool) {
	writersDeliver(r, open, lossy, io.Discard, func(w io.WriteCloser) {
		samples := writersSamples(r)
		r.ParallelThen(func(g, _ int) { r.Check(writersFlatOut(w, samples[g])) }, func() { r.Check(w.Close()) })
		writersReportLatencies(r, samples)
	})
}

// writersSamples returns room for each goroutine's latencies, and rounds r.N to
// equal shares. The memory has been touched, so storing there takes no fault.
func writersSamples(r *measure.Round) [][]time.Duration {
	each := max(1, r.N/r.Goroutines)
	r.N = each * r.Goroutines
	return slices.Collect(slices.Chunk(slices.Repeat([]time.Duration{1}, r.N), each))
}

func writersReportLatencies(r *measure.Round, samples [][]time.Duration) {
	r.Latencies(samples...)
	r.Report(writersSlowest, float64(slices.Max(slices.Concat(samples...))))
}

// writersFlatOut reads the clock once for each Write, since a second reading
// would take as long as the Write and thin out the collisions.
func writersFlatOut(w io.Writer, latencies []time.Duration) error {
	start := time.Now()
	var before time.Duration
	for i := range latencies {
		if _, err := w.Write(slabsReady); err != nil {
			return err
		}
		after := time.Since(start)
		latencies[i], before = after-before, after
	}
	return nil
}
