package pool_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func TestIdleTimeoutFollowsEachBubble(t *testing.T) {
	p := &pool.Pool[*object]{IdleTimeout: time.Minute}
	synctest.Test(t, func(*testing.T) { p.Put(newObject()) })
	synctest.Test(t, func(t *testing.T) {
		p.Put(newObject())
		if time.Sleep(time.Hour); p.Stats().Idle != 0 {
			t.Errorf("Stats = %+v, want none idle", p.Stats())
		}
	})
}

func TestAcrossBubbles(t *testing.T) {
	ticktest.Manual(t)
	byGC := newPool()
	byClock := &pool.Pool[*object]{New: newObject, IdleTimeout: 5 * time.Millisecond}
	use := func(*testing.T) { heat(byGC); heat(byClock) }
	for range 2 {
		synctest.Test(t, use)
		synctest.Test(t, use)
		awaitIdle(t, byClock, 0) // though the bubbles' timers are dead
		if ticktest.Collect(3); byGC.Stats().Idle != 0 {
			t.Errorf("ageing stopped: %+v", byGC.Stats())
		}
		use(t)
	}
}
