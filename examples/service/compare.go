package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

const rounds = 11

// A contender is one of the two services, and what loading it has shown.
type contender struct {
	url      string
	flushLog func() error
	results  []result // one for each round
	requests int      // those of the warm-ups too
}

// compare loads the contenders in turn, so that a slow spell of the machine falls
// on both. Each round starts with the other one.
func compare(contenders [2]*contender, duration time.Duration) error {
	for round := range rounds {
		for i := range contenders {
			if err := contenders[(round+i)%2].play(duration / rounds); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *contender) play(duration time.Duration) error {
	// The collections of the other's round have emptied this one's pools.
	warmUp, err := load(c.url, duration/5, c.flushLog)
	if err != nil {
		return err
	}
	measured, err := load(c.url, duration, c.flushLog)
	c.results = append(c.results, measured)
	c.requests += warmUp.requests + measured.requests
	return err
}

var figures = []struct {
	name, format string
	of           func(result) float64
}{
	{"requests/s", "%.0f", func(r result) float64 { return float64(r.requests) / r.elapsed.Seconds() }},
	{"p99 latency", "%.2f ms", func(r result) float64 { return r.p99.Seconds() * 1e3 }},
	{"CPU/request", "%.1f µs", func(r result) float64 { return r.cpu.Seconds() * 1e6 / float64(r.requests) }},
	{"bytes allocated/request", "%.0f", func(r result) float64 { return float64(r.bytes) / float64(r.requests) }},
	{"collections/10,000 requests", "%.1f", func(r result) float64 { return float64(r.collections) * 1e4 / float64(r.requests) }},
}

// report prints each figure's medians, and its ratio taken round by round.
func report(out io.Writer, standard, percore []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tsync.Pool and slog\tpercore\tratio [lowest, highest]")
	for _, f := range figures {
		var theirs, ours, ratios []float64
		for i := range standard {
			theirs, ours = append(theirs, f.of(standard[i])), append(ours, f.of(percore[i]))
			if theirs[i] > 0 {
				ratios = append(ratios, ours[i]/theirs[i])
			}
		}
		ratio := "none"
		if len(ratios) > 0 {
			ratio = fmt.Sprintf("%.2f [%.2f, %.2f]", median(ratios), slices.Min(ratios), slices.Max(ratios))
		}
		fmt.Fprintf(table, "%s\t"+f.format+"\t"+f.format+"\t%s\n", f.name, median(theirs), median(ours), ratio)
	}
	return table.Flush()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
