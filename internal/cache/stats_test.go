package cache

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
)

func TestIdleIsOffOnlyByWhatMoves(t *testing.T) {
	const idle = 200
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	ticktest.Manual(t)
	var c Cache[int]
	c.Start(Config{})
	for id := range 64 {
		c.addShard(id)
	}
	c.Give(make([]Item[int], idle))

	var bursts atomic.Int64
	var stop atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop.Store(true)
	wg.Go(func() {
		for !stop.Load() {
			burst(&c, 1)
			bursts.Add(1)
		}
	})
	for reads := 0; reads < 2000 || bursts.Load() < 20_000; reads++ {
		// One is in use, and a move between processors may hide it or count it twice.
		if got := c.Stats().Idle; got < idle-2 || got > idle+1 {
			t.Fatalf("Idle = %d, with %d objects and one in use", got, idle)
		}
	}
}
