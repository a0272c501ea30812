package main

import (
	"context"
	"time"

	"github.com/percore/percore/pool"
	"github.com/percore/percore/tests/bounded"
	"github.com/percore/percore/tests/sim/machine"
)

var boundedScenarios = []scenario{
	{"bounded/model", exploreModel},
	{"bounded/queue", exploreQueue},
	{"bounded/shrinking", exploreShrinking},
	{"bounded/timers", exploreTimers},
}

// exploreModel gives a history of every call that needs no clock to porcupine. Short
// ones matter too: only the last Release shows a lost wake-up.
func exploreModel(t *trial) {
	t.together(func() { t.afterwards = bounded.Record(t.seed, oneOf(t, 1, 2, 4, 8)).Check })
}

// exploreQueue lines up some Gets behind one lease, and ends that while newcomers
// arrive. Those in line must be served in order, and before any newcomer.
func exploreQueue(t *trial) {
	ctx := context.Background()
	b, err := pool.NewBounded(pool.BoundedConfig[int]{Max: 1, New: func(context.Context) (int, error) { return 0, nil }})
	check(err == nil, "NewBounded: %v", err)
	first, err := b.Get(ctx)
	check(err == nil, "Get: %v", err)

	inLine, served, lent := t.between(0, 3), 0, true
	end := func(l pool.Lease[int]) {
		if lent = false; t.oneIn(5) {
			l.Discard()
		} else {
			l.Release()
		}
	}
	use := func(place int) {
		machine.Note("Get")
		l, err := b.Get(ctx)
		check(err == nil, "Get: %v", err)
		check(!lent, "two leases are running, with Max 1")
		check(min(served, inLine) == place, "place %d in a line of %d was served after %d others", place, inLine, served)
		served, lent = served+1, true
		machine.Gosched()
		end(l)
	}
	var line machine.WaitGroup
	for place := range inLine {
		line.Go(func() { use(place) })
		machine.Sleep(time.Millisecond)
	}
	actors := []func(){line.Wait, func() { t.pause(time.Microsecond); end(first) }}
	for range t.between(1, 3) {
		actors = append(actors, func() { t.pause(time.Microsecond); use(inLine) })
	}
	t.together(actors...)
	st := b.Stats()
	check(st.Gets == uint64(served+1) && st.InUse == 0 && st.Waiting == 0, "after %d leases, Stats are %+v", served+1, st)
}

// exploreShrinking ends the last leases just as SetMax, Clear or Close makes their
// objects unwanted. No later call is there to destroy one that both sides have missed.
func exploreShrinking(t *trial) {
	alive := 0
	b, err := pool.NewBounded(pool.BoundedConfig[int]{
		Max:     3,
		New:     func(context.Context) (int, error) { alive++; return 0, nil },
		Destroy: func(int) { alive-- },
	})
	check(err == nil, "NewBounded: %v", err)
	leases := make([]pool.Lease[int], 3)
	check(b.GetMany(context.Background(), leases) == nil, "GetMany failed")

	wanted, shrink := 0, oneOf(t, b.Clear, func() { _ = b.Close() })
	if t.oneIn(2) {
		wanted = t.between(1, 2)
		shrink = func() { check(b.SetMax(wanted) == nil, "SetMax failed") }
	}
	actors := []func(){func() { t.pause(time.Microsecond); shrink() }}
	for _, l := range leases {
		actors = append(actors, func() { t.pause(time.Microsecond); l.Release() })
	}
	t.together(actors...)
	check(alive == wanted, "%d objects are alive, not %d", alive, wanted)
}
