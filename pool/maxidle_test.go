package pool_test

import (
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func TestMaxIdle(t *testing.T) {
	for _, limit := range []int{1, 7, 8, 64, 1000} {
		limited := func() *pool.Pool[*object] { return &pool.Pool[*object]{New: newObject, MaxIdle: limit} }
		coldAndHot(t, limited, func(t *testing.T, p *pool.Pool[*object]) {
			// Each way of emptying the pool must give all of the room back.
			for _, empty := range []func(){func() { drain(p) }, p.Clear, func() { ticktest.Collect(3) }, func() {}} {
				putWatched(p.Put, limit+100)
				if st := p.Stats(); st.Idle != limit {
					t.Fatalf("MaxIdle %d: Stats = %+v", limit, st)
				}
				empty()
			}
		})
	}
}
