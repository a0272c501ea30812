package pool_test

import (
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func TestLocalHoldsObjectsInUse(t *testing.T) {
	ticktest.Manual(t)
	p := &pool.Pool[*object]{New: newObject, MaxIdle: 2}
	l := p.Local()
	alive := putWatched(l.Put, 5)
	p.Clear()
	ticktest.Collect(4)
	l.Put(l.Get())
	if st := p.Stats(); alive() != 5 || st != (pool.Stats{}) {
		t.Fatalf("%d of 5 alive, Stats = %+v; want the pool not to know of them", alive(), st)
	}
	l.Flush()
	l.Flush()
	l.Get()
	if st, want := p.Stats(), (pool.Stats{Puts: 5, Refused: 3, Hits: 1, Idle: 1}); st != want {
		t.Errorf("after Flush and Get, Stats = %+v, want %+v", st, want)
	}
}

func TestLocalOverflowsToPool(t *testing.T) {
	setProcs(t, 1)
	ticktest.Manual(t)
	p := pool.Pool[int]{Reset: func(x int) (int, bool) { return -x, x%2 == 1 }}
	l := p.Local()
	for i := range 1000 {
		l.Put(i)
	}
	if idle := p.Stats().Idle; idle < 450 {
		t.Errorf("only %d of 500 reached the pool", idle)
	}
	seen := map[int]bool{}
	for range 500 {
		x := l.Get()
		if x%2 != -1 || seen[x] {
			t.Fatalf("got %d; want each odd number once, reset once", x)
		}
		seen[x] = true
	}
}

func TestLocalKeepsNothingNil(t *testing.T) {
	p := pool.Pool[[]byte]{Reset: func(b []byte) ([]byte, bool) {
		if cap(b) == 2 {
			return nil, true
		}
		return b[:0], true
	}}
	l := p.Local()
	l.Put(nil)
	l.Put(make([]byte, 2))
	l.Put(make([]byte, 5))
	l.Flush()
	if got := drain(&p); len(got) != 1 || len(got[0]) != 0 || cap(got[0]) != 5 {
		t.Errorf("kept %v, want only the emptied slice of 5", got)
	}
}

func TestDroppedLocalLeaksNothing(t *testing.T) {
	p := newPool()
	alive := putWatched(p.Local().Put, 100)
	ticktest.Collect(1)
	st := p.Stats()
	if checkAddsUp(t, st); alive() != st.Idle {
		t.Errorf("%d objects alive, %d idle", alive(), st.Idle)
	}
}
