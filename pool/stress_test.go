package pool_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func own(t *testing.T, objects []*object) {
	for _, x := range objects {
		if x.owned.Swap(true) {
			t.Error("an object has two owners")
		}
	}
}

func disown(objects []*object) {
	for _, x := range objects {
		x.owned.Store(false)
	}
}

// relay has 4 getters feed 4 putters about n objects, through every kind of
// call, and checks the counts.
func relay(t *testing.T, p *pool.Pool[*object], n int) {
	var gets atomic.Uint64
	before := p.Stats()
	batches := make(chan []*object, 8)
	var getters, putters sync.WaitGroup
	for seed := range uint64(4) {
		getters.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 1))
			for done := 0; done < n/4; {
				batch := make([]*object, 1+rng.IntN(1<<rng.IntN(9)))
				if rng.IntN(4) == 0 {
					p.GetMany(batch)
				} else {
					for i := range batch {
						batch[i] = p.Get()
					}
				}
				own(t, batch)
				done += len(batch)
				gets.Add(uint64(len(batch)))
				batches <- batch
			}
		})
		putters.Go(func() {
			rng, l := rand.New(rand.NewPCG(seed, 2)), p.Local()
			defer l.Flush()
			for batch := range batches {
				disown(batch)
				if rng.IntN(4) == 0 {
					p.PutMany(batch)
					continue
				}
				put := []func(*object){p.Put, p.Put, l.Put}[rng.IntN(3)]
				for _, x := range batch {
					put(x)
				}
			}
		})
	}
	getters.Wait()
	close(batches)
	putters.Wait()

	st := p.Stats()
	checkAddsUp(t, st)
	if want := gets.Load(); st.Hits+st.Misses-before.Hits-before.Misses != want || st.Puts-before.Puts != want {
		t.Errorf("after %d Gets and Puts, Stats went from %+v to %+v", want, before, st)
	}
}

// watchStats returns a check that no counter has gone down, nor Idle out of range.
func watchStats(t *testing.T, p *pool.Pool[*object]) func() {
	var last pool.Stats
	return func() {
		st := p.Stats()
		if st.Hits < last.Hits || st.Misses < last.Misses || st.Puts < last.Puts || st.Refused < last.Refused ||
			st.Evicted < last.Evicted || st.Idle < 0 || p.MaxIdle > 0 && st.Idle > p.MaxIdle {
			t.Errorf("Stats went from %+v to %+v", last, st)
		}
		last = st
	}
}

func TestStressOneOwner(t *testing.T) {
	for _, procs := range []int{1, 2, 8, 64} {
		for name, p := range map[string]*pool.Pool[*object]{
			"plain":   {New: newObject},
			"limited": {New: newObject, MaxIdle: 600, KeepIdle: 100},
			"timed":   {New: newObject, IdleTimeout: 500 * time.Microsecond},
		} {
			t.Run(fmt.Sprint(name, procs), func(t *testing.T) {
				setProcs(t, procs)
				watch := watchStats(t, p)
				stop := meanwhile(func() { runtime.GC(); watch() })
				defer stop()
				if name == "plain" {
					relay(t, p, scaled(1_000_000))
				} else {
					relay(t, p, scaled(200_000))
				}
			})
		}
	}
}

func TestStressProcessorsComeAndGo(t *testing.T) {
	setProcs(t, 1)
	const limit = 800
	p := &pool.Pool[*object]{New: newObject, MaxIdle: limit}
	counts, next := []int{8, 2, 64, 1}, 0
	stop := meanwhile(func() {
		runtime.GOMAXPROCS(counts[next%len(counts)])
		runtime.GC()
		next++
	})
	relay(t, p, scaled(1_000_000))
	stop()

	runtime.GOMAXPROCS(1)
	ticktest.Manual(t)
	if ticktest.Collect(3); p.Stats().Idle != 0 {
		t.Errorf("ageing stopped: %+v", p.Stats())
	}
	if cycle(p, 2*limit); p.Stats().Idle != limit {
		t.Errorf("capacity was lost: %+v", p.Stats())
	}
}

func TestStressClear(t *testing.T) {
	for _, procs := range []int{2, 16} {
		setProcs(t, procs)
		// An object notes the number of Clears begun when its Put had returned,
		// if its next owner has not come yet.
		var begun, ended atomic.Int64
		p := pool.Pool[*atomic.Int64]{}
		work := func() {
			var held [20]*atomic.Int64
			for range 200 {
				for i := range held {
					floor := ended.Load()
					if x := p.Get(); x != nil {
						if putAt := x.Load(); putAt > 0 && putAt-1 < floor {
							t.Errorf("got an object Put before Clear %d, after Clear %d", putAt, floor)
						}
					}
					held[i] = new(atomic.Int64)
				}
				for _, x := range held {
					p.Put(x)
					x.Store(begun.Load() + 1) //poolvet:ignore nobody else writes to it
				}
			}
		}
		stop := meanwhile(func() {
			n := begun.Add(1)
			p.Clear()
			if ended.Store(n); n%4 == 0 {
				p.Stats()
			}
			work()
		})
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range scaled(60) {
					work()
				}
			})
		}
		wg.Wait()
		stop()
		p.Clear()
		if st := p.Stats(); st.Puts != st.Hits+st.Evicted {
			t.Errorf("Stats = %+v, want every Put to have been a hit or evicted", st)
		}
	}
}
