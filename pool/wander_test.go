package pool_test

import (
	"sync"
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

// wander runs rounds of bursts of Gets and Puts, each round on a new goroutine
// among busy processors, and returns the objects made.
func wander(t *testing.T, procs, rounds, bursts, held int, between func(), get func() *object, put func(*object)) (made int) {
	setProcs(t, procs)
	for range procs {
		defer meanwhile(func() {})()
	}
	objects := make([]*object, held)
	for range rounds {
		var wg sync.WaitGroup
		wg.Go(func() {
			for range bursts {
				for i := range objects {
					if objects[i] = get(); objects[i] == nil {
						objects[i] = newObject()
						made++
					}
				}
				for _, x := range objects {
					put(x)
				}
			}
		})
		wg.Wait()
		between()
	}
	return made
}

func TestWanderingWorkStrandsLittle(t *testing.T) {
	ticktest.Manual(t)
	const rounds = 200
	for _, c := range []struct{ procs, bursts, held int }{{16, 1, 100}, {16, scaled(100), 100}, {4, scaled(500), 20}} {
		var p pool.Pool[*object]
		for range 1000 {
			p.GetIdle() // misses that made nothing are no reason to hoard
		}
		// sync.Pool strands one object on each processor but the last.
		limit := 2*(c.held+c.procs-1) + min(rounds*c.bursts*c.held/500, 65*c.procs)
		if made := wander(t, c.procs, rounds, c.bursts, c.held, func() {}, p.Get, p.Put); made > limit {
			t.Errorf("%+v: %d objects made, want at most %d", c, made, limit)
		}
	}
}

// What a move strands must not age out, only to be made again at the next.
func TestWanderingWorkAcrossCollections(t *testing.T) {
	ticktest.Manual(t)
	const rounds, held = 60, 100
	var p pool.Pool[*object]
	made := wander(t, 2, rounds, scaled(200), held, func() { ticktest.Collect(1) }, p.Get, p.Put)
	if made > 2*held {
		t.Errorf("%d objects made, want at most %d", made, 2*held)
	}
}
