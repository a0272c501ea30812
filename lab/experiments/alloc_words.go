package experiments

import (
	"runtime"
	"sync"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/pool"
)

// Each of these obtains an 8-byte object and stores to it, perOp times an operation.

// allocWord is not inlined, so that its result is on the heap.
//
//go:noinline
func allocWord() *int64 { return new(int64) }

func allocWordsFromHeap(perOp int) func(*measure.Round) {
	return func(r *measure.Round) {
		r.Parallel(func(_, n int) {
			for i := range n * perOp {
				*allocWord() = int64(i)
			}
		})
	}
}

// allocWordsOnStack looks like an allocation, but the object does not escape.
func allocWordsOnStack(r *measure.Round) {
	r.Parallel(func(_, n int) {
		for i := range n {
			word := new(int64)
			*word = int64(i)
			runtime.KeepAlive(word)
		}
	})
}

func allocWordsFromSyncPool(perOp int) func(*measure.Round) {
	return func(r *measure.Round) {
		p := sync.Pool{New: func() any { return allocWord() }}
		r.Parallel(func(_, n int) {
			for i := range n * perOp {
				word := p.Get().(*int64)
				*word = int64(i)
				p.Put(word)
			}
		})
	}
}

func allocWordsFromPool(perOp int) func(*measure.Round) {
	return func(r *measure.Round) {
		p := pool.Pool[*int64]{New: allocWord}
		r.Parallel(func(_, n int) {
			for i := range n * perOp {
				word := p.Get()
				*word = int64(i)
				p.Put(word)
			}
		})
	}
}

func allocWordsFromLocal(perOp int) func(*measure.Round) {
	return func(r *measure.Round) {
		p := pool.Pool[*int64]{New: allocWord}
		r.Parallel(func(_, n int) {
			local := p.Local()
			for i := range n * perOp {
				word := local.Get()
				*word = int64(i)
				local.Put(word)
			}
		})
	}
}
