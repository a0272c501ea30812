package pool_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/percore/percore/pool"
)

func TestBatches(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		for _, n := range []int{0, 1, 2, 9, 300, 1000} {
			src := make([]*object, n)
			p.GetMany(src)
			want := map[*object]bool{}
			for _, x := range src {
				want[x] = true
			}
			src = slices.Insert(src, n/2, nil)
			if p.PutMany(src); slices.ContainsFunc(src, func(x *object) bool { return x != nil }) {
				t.Fatalf("PutMany left objects in src of %d", n)
			}
			misses := p.Stats().Misses
			dst := make([]*object, n+3)
			p.GetMany(dst)
			for _, x := range dst {
				delete(want, x)
			}
			if len(want) > 0 || slices.Contains(dst, nil) || p.Stats().Misses != misses+3 {
				t.Fatalf("batch of %d: %d did not come back; Stats = %+v", n, len(want), p.Stats())
			}
		}
	})

	var noNew pool.Pool[int]
	noNew.Put(5)
	dst := []int{1, 2, 3}
	if noNew.GetMany(dst); !slices.Equal(dst, []int{5, 0, 0}) {
		t.Errorf("GetMany without New = %v", dst)
	}
}

func TestPutManyWhenResetPanics(t *testing.T) {
	p := pool.Pool[int]{Reset: func(x int) (int, bool) { return 10 / (x - 3), x != 2 }}
	src := []int{1, 2, 3, 4}
	checkPanics(t, "divide", func() { p.PutMany(src) })
	if idle := drain(&p); !slices.Equal(idle, []int{-5}) || !slices.Equal(src, []int{0, 0, 0, 4}) {
		t.Errorf("pool has %v and src %v; want each object in at most one", idle, src)
	}
}

func TestPrewarmReachesEveryGoroutine(t *testing.T) {
	setProcs(t, 16)
	p := &pool.Pool[*object]{New: newObject, KeepIdle: 500}
	p.Prewarm(500)
	var wg sync.WaitGroup
	for range 500 {
		wg.Go(func() { p.Get() })
	}
	wg.Wait()
	if st := p.Stats(); st != (pool.Stats{Puts: 500, Hits: 500}) {
		t.Errorf("Stats = %+v, want 500 hits", st)
	}
	checkPanics(t, "New", func() { new(pool.Pool[int]).Prewarm(1) })
}
