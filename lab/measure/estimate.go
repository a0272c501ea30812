package measure

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const (
	// Confidence is the level of every interval.
	Confidence = 0.95
	// MinRounds is the fewest rounds that give a median such an interval.
	MinRounds = 6
)

// An Estimate is a median with its confidence interval.
type Estimate struct {
	Median float64 `json:"median"`
	Lo     float64 `json:"lo"`
	Hi     float64 `json:"hi"`
	// Rough says that there were fewer than MinRounds rounds, so Lo
	// and Hi are only the least and greatest value.
	Rough bool `json:"rough,omitempty"`
}

func estimate(values []float64) Estimate {
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	s := benchmath.AssumeNothing.Summary(sample, Confidence)
	if len(values) < MinRounds {
		return Estimate{s.Center, slices.Min(values), slices.Max(values), true}
	}
	return Estimate{Median: s.Center, Lo: s.Lo, Hi: s.Hi}
}

// ratio estimates a/b round by round, so that a slow spell of the machine,
// which both sides of a round share, cancels. It is nil if b is ever zero.
// Shares of CPU have no rounds to pair, so theirs spans both intervals.
func ratio(a, b *Metric) *Estimate {
	if a == nil || b == nil {
		return nil
	}
	if isShare(a.Unit) && isShare(b.Unit) {
		if b.Median == 0 {
			return nil
		}
		return &Estimate{Median: a.Median / b.Median, Lo: a.Lo / b.Hi, Hi: a.Hi / b.Lo}
	}
	ratios := make([]float64, min(len(a.Rounds), len(b.Rounds)))
	for i := range ratios {
		if b.Rounds[i] == 0 {
			return nil
		}
		ratios[i] = a.Rounds[i] / b.Rounds[i]
	}
	e := estimate(ratios)
	return &e
}

// share estimates a percentage from hits among n samples, with Wilson's interval.
func share(hits, n float64) Estimate {
	z := math.Sqrt2 * math.Erfinv(Confidence)
	center := (hits + z*z/2) / (n + z*z)
	spread := z / (n + z*z) * math.Sqrt(hits*(n-hits)/n+z*z/4)
	return Estimate{Median: 100 * hits / n, Lo: max(0, 100*(center-spread)), Hi: min(100, 100*(center+spread))}
}

func isShare(unit string) bool { return unit == LockShare || unit == AtomicShare }
