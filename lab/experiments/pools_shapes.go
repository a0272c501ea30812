package experiments

import (
	"sync"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// poolsShapes are the ways, other than a plain call, in which programs use a pool.
func poolsShapes() []measure.Workload {
	shape := func(name, about string, theirs, ours func(*measure.Round)) measure.Workload {
		return measure.Workload{Name: name, About: about, Goroutines: []int{2}, Contenders: versus(theirs, ours)}
	}
	reset := shape("reset", "Get, touch, reset and Put one object: sync.Pool's caller resets it inline, pool.Pool by its Reset",
		resetSync, func(r *measure.Round) { getPutOn(r, newResettingPool()) })
	reset.Contenders = append(reset.Contenders, measure.Contender{
		Name: "pool.Local", Ours: true, Run: func(r *measure.Round) { getPutLocalOn(r, newResettingPool()) },
	})
	large := shape("large-value", "Get, touch and Put a 256-byte struct: sync.Pool by pointer, pool.Pool by value", getPutSync, largeValuePool)
	large.Contenders = append(large.Contenders, measure.Contender{Name: "sync.Pool by value", Run: largeValueSync})
	return []measure.Workload{
		reset,
		shape("small-limit", "Get, touch and Put one object, with a MaxIdle of 4, which leaves no room for private objects", getPutSync,
			func(r *measure.Round) { getPutOn(r, &pool.Pool[*pooled]{New: newPooled, MaxIdle: 4}) }),
		shape("get-idle", "Get one object without New, by GetIdle or a sync.Pool that has none, touch it and Put it", getIdleSync, getIdlePool),
		shape("method-value", "Get, touch and Put one object, through method values", methodValueSync, methodValuePool),
		shape("interface", "The same through an interface",
			func(r *measure.Round) { throughInterface(r, &sync.Pool{New: newPooledAny}) },
			func(r *measure.Round) { throughInterface(r, &pool.Pool[any]{New: newPooledAny}) }),
		shape("generic", "Get and Put one object, from generic code",
			func(r *measure.Round) { genericSync[pooled](r, &sync.Pool{New: newPooledAny}) },
			func(r *measure.Round) { genericPool(r, &pool.Pool[*pooled]{New: newPooled}) }),
		shape("slice", "Get, touch and Put a slice: sync.Pool by a pointer to it, pool.Pool by value", sliceSync, slicePool),
		large,
	}
}

func versus(theirs, ours func(*measure.Round)) []measure.Contender {
	return []measure.Contender{{Name: "sync.Pool", Run: theirs}, {Name: "pool.Pool", Ours: true, Run: ours}}
}

func resetSync(r *measure.Round) {
	p := &sync.Pool{New: newPooledAny}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(*pooled)
			x.uses++
			x.reset()
			p.Put(x)
		}
	})
}

func newResettingPool() *pool.Pool[*pooled] {
	return &pool.Pool[*pooled]{New: newPooled, Reset: func(x *pooled) (*pooled, bool) {
		x.reset()
		return x, true
	}}
}

func getIdleSync(r *measure.Round) {
	p := new(sync.Pool)
	r.Parallel(func(_, n int) {
		for range n {
			x, ok := p.Get().(*pooled)
			if !ok {
				x = newPooled()
			}
			x.uses++
			p.Put(x)
		}
	})
}

func getIdlePool(r *measure.Round) {
	p := new(pool.Pool[*pooled])
	r.Parallel(func(_, n int) {
		for range n {
			x, ok := p.GetIdle()
			if !ok {
				x = newPooled()
			}
			x.uses++
			p.Put(x)
		}
	})
}

// The loops below are not inlined, or the compiler would make their calls direct.

func methodValueSync(r *measure.Round) {
	p := &sync.Pool{New: newPooledAny}
	r.Parallel(func(_, n int) { callUntyped(p.Get, p.Put, n) })
}

//go:noinline
func callUntyped(get func() any, put func(any), n int) {
	for range n {
		x := get().(*pooled)
		x.uses++
		put(x)
	}
}

func methodValuePool(r *measure.Round) {
	p := &pool.Pool[*pooled]{New: newPooled}
	r.Parallel(func(_, n int) { callTyped(p.Get, p.Put, n) })
}

//go:noinline
func callTyped(get func() *pooled, put func(*pooled), n int) {
	for range n {
		x := get()
		x.uses++
		put(x)
	}
}

type untypedPool interface {
	Get() any
	Put(any)
}

//go:noinline
func throughInterface(r *measure.Round, p untypedPool) {
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(*pooled)
			x.uses++
			p.Put(x)
		}
	})
}

//go:noinline
func genericSync[T any](r *measure.Round, p *sync.Pool) {
	r.Parallel(func(_, n int) {
		for range n {
			p.Put(p.Get().(*T))
		}
	})
}

//go:noinline
func genericPool[T any](r *measure.Round, p *pool.Pool[*T]) {
	r.Parallel(func(_, n int) {
		for range n {
			p.Put(p.Get())
		}
	})
}

func newSlice() []int64 { return make([]int64, 32) }

func sliceSync(r *measure.Round) {
	p := &sync.Pool{New: func() any { return new(newSlice()) }}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(*[]int64)
			(*x)[0]++
			p.Put(x)
		}
	})
}

func slicePool(r *measure.Round) {
	p := &pool.Pool[[]int64]{New: newSlice}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get()
			x[0]++
			p.Put(x)
		}
	})
}

func largeValueSync(r *measure.Round) {
	p := &sync.Pool{New: func() any { return pooled{} }}
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get().(pooled)
			x.uses++
			p.Put(x) //nolint:staticcheck // its allocation is what this row shows
		}
	})
}

func largeValuePool(r *measure.Round) {
	p := new(pool.Pool[pooled])
	r.Parallel(func(_, n int) {
		for range n {
			x := p.Get()
			x.uses++
			p.Put(x)
		}
	})
}
