package scaling

import (
	"context"
	"sync"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

func poolWorkloads() []Workload {
	return []Workload{
		{"locked-pool", "Get, touch and Put an object of a stack behind one mutex", false, 0, 1024, lockedPool},
		{"pool", "Get, touch and Put an object", true, 256, 256, oneObject},
		{"pool-holding-8", "the same, holding 8 objects at a time", true, 4096, 256, severalObjects},
		{"pool-hand-off", "the same, but half the processors Get, and each passes batches of 256 to another that touches and Puts", true, 32768, 2048, handOff},
		{"pool-at-max-idle", "Get and Put an object of a full pool, and Put one more, which it refuses", true, 1024, 256, atMaxIdle},
		{"bytepool", "Get, touch and Put a slice of one of four sizes", true, 256, 256, byteSlices},
		{"bounded", "Get, touch and Release an object, after a Prewarm of 4 for each processor", true, 0, 2048, bounded(4)},
		{"bounded-cold", "the same without the Prewarm, so that processors take each other's idle objects", true, 0, 512, bounded(0)},
	}
}

type object struct {
	uses int
	_    [248]byte
}

func newObject() *object { return new(object) }

func lockedPool(int) Job {
	p := new(struct {
		sync.Mutex
		idle []*object
	})
	return Job{Stop: nothingToStop, Run: func(_, n int) {
		for range n {
			var o *object
			p.Lock()
			if last := len(p.idle) - 1; last >= 0 {
				o, p.idle = p.idle[last], p.idle[:last]
			} else {
				o = newObject()
			}
			p.Unlock()
			o.uses++
			p.Lock()
			p.idle = append(p.idle, o)
			p.Unlock()
		}
	}}
}

func oneObject(int) Job {
	p := &pool.Pool[*object]{New: newObject}
	return Job{Stop: nothingToStop, Run: func(_, n int) {
		for range n {
			o := p.Get()
			o.uses++
			p.Put(o)
		}
	}}
}

func severalObjects(int) Job {
	p := &pool.Pool[*object]{New: newObject}
	return Job{Stop: nothingToStop, Run: func(_, n int) {
		var held [8]*object
		for range n / len(held) {
			for i := range held {
				held[i] = p.Get()
				held[i].uses++
			}
			for _, o := range held {
				p.Put(o)
			}
		}
	}}
}

// handOff pairs the first processor with the last, and so on inwards: neighbours would
// flatter the pool's search. One that has no partner does both parts.
func handOff(procs int) Job {
	const batchesInFlight = 4
	type batch [Batch]*object
	type pair struct{ full, empty chan *batch }
	p, pairs := &pool.Pool[*object]{New: newObject}, make([]pair, (procs+1)/2)
	for i := range pairs {
		pairs[i] = pair{make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight)}
		for range batchesInFlight {
			pairs[i].empty <- new(batch)
		}
	}
	get := func(to pair) {
		b := <-to.empty
		for i := range b {
			b[i] = p.Get()
			b[i].uses++
		}
		to.full <- b
	}
	put := func(from pair) {
		b := <-from.full
		for i := range b {
			b[i].uses++
			p.Put(b[i])
		}
		from.empty <- b
	}
	return Job{Stop: nothingToStop, Run: func(processor, n int) {
		partner := procs - 1 - processor
		mine := pairs[min(processor, partner)]
		first, second := get, get
		if processor > partner {
			first, second = put, put
		} else if processor == partner {
			second = put
		}
		for range n / Batch {
			first(mine)
			second(mine)
		}
	}}
}

// atMaxIdle never touches its objects, so it can Put one again and again in place of a
// new one, whose allocation would be most of the time.
func atMaxIdle(procs int) Job {
	p := &pool.Pool[*object]{New: newObject, MaxIdle: 32 * procs}
	p.Prewarm(p.MaxIdle)
	surplus := newObject()
	return Job{Stop: nothingToStop, Run: func(_, n int) {
		for range n {
			p.Put(p.Get())
			p.Put(surplus) //poolvet:ignore the pool refuses it, and nobody touches it
		}
	}}
}

func byteSlices(int) Job {
	p := new(bytepool.Pool)
	return Job{Stop: nothingToStop, Run: func(_, n int) {
		for i := range n {
			b := p.Get(500 << (i % 4))
			b[0]++
			p.Put(b)
		}
	}}
}

func bounded(prewarmEach int) func(int) Job {
	return func(procs int) Job {
		ctx := context.Background()
		p, err := pool.NewBounded(pool.BoundedConfig[*object]{
			Max: 4 * procs,
			New: func(context.Context) (*object, error) { return newObject(), nil },
		})
		must(err)
		must(p.Prewarm(ctx, prewarmEach*procs))
		return Job{Stop: p.Close, Run: func(_, n int) {
			for range n {
				l, err := p.Get(ctx)
				must(err)
				l.Value().uses++
				l.Release()
			}
		}}
	}
}
