package pool_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

// worldStops counts the stops of the world that were not for a collection.
func worldStops() (n uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, count := range sample[0].Value.Float64Histogram().Counts {
		n += count
	}
	return n
}

// stopsForAgeing uses 100 pools in turn, each just enough that a processor keeps an
// object to itself, and calls meanwhile until all have aged out. A synctest bubble
// would keep the pools off that path, so this runs by the real clock.
func stopsForAgeing(t *testing.T, meanwhile func()) (stops uint64, elapsed time.Duration) {
	setProcs(t, 8)
	ticktest.Manual(t)
	pace := time.NewTicker(5 * time.Millisecond) // an input: it spreads the pools' ticks over time
	defer pace.Stop()
	pools := make([]*pool.Pool[*object], 100)
	before, start := worldStops(), time.Now()
	for i := range pools {
		pools[i] = &pool.Pool[*object]{New: newObject, IdleTimeout: 100 * time.Millisecond}
		for range 100 {
			cycle(pools[i], 1)
		}
		meanwhile()
		<-pace.C
	}
	for _, p := range pools {
		for ; p.Stats().Idle > 0; <-pace.C {
			if meanwhile(); time.Since(start) > time.Minute {
				t.Fatalf("ageing stopped: %+v", p.Stats())
			}
		}
	}
	return worldStops() - before, time.Since(start)
}

func TestIdleTimeoutStopsTheWorldAtMostOnceASecond(t *testing.T) {
	if stops, elapsed := stopsForAgeing(t, func() {}); stops > 1+uint64(elapsed/time.Second) {
		t.Errorf("%d stops in %v", stops, elapsed)
	}
}

func TestIdleTimeoutNeedsNoStopAmidCollections(t *testing.T) {
	for attempt := 1; ; attempt++ {
		last, longestGap := time.Now(), time.Duration(0)
		stops, elapsed := stopsForAgeing(t, func() {
			runtime.GC()
			longestGap, last = max(longestGap, time.Since(last)), time.Now()
		})
		if stops == 0 {
			return
		}
		// A stop is right after a second with no collection, as on an overloaded
		// machine. Such a second lies within two gaps, and the run then proves nothing.
		if longestGap = max(longestGap, time.Since(last)); longestGap < time.Second/2 || attempt == 5 {
			t.Fatalf("%d stops in %v, with at most %v between collections", stops, elapsed, longestGap)
		}
	}
}
