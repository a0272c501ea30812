package pool

import "github.com/percore/percore/internal/cache"

// GetMany fills dst as a Get for each element would, at a fraction of the cost.
func (p *Pool[T]) GetMany(dst []T) {
	c := p.started()
	if cache.Instrumented {
		for i := range dst {
			dst[i] = p.Get()
		}
		return
	}
	rest := dst[c.Take(cache.Items(dst)):]
	for i := range rest {
		c.Miss() // one by one, in case New panics
		rest[i] = p.create()
	}
}

// PutMany is a Put of each element of src, at a fraction of the cost. It clears
// src. If Reset panics, the elements that it had not reached remain there.
func (p *Pool[T]) PutMany(src []T) {
	c := p.started()
	ready := 0 // src[:ready] holds the objects to keep, already Reset
	if !cache.Instrumented {
		for p.Reset == nil && ready < len(src) && firstWord(src[ready]) != 0 {
			ready++
		}
		defer func() { c.Give(cache.Items(src[:ready])) }()
	}
	var zero T
	for i := ready; i < len(src); i++ {
		x := src[i]
		src[i] = zero
		if cache.Instrumented {
			p.Put(x)
		} else if x, ok := p.admit(x); ok {
			src[ready] = x
			ready++
		}
	}
}
