package pool

import (
	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/proc"
)

// localDepth bounds a Local's stack. Half of it goes to the pool when it is full.
const localDepth = 16

// A Local is a small cache in front of a [Pool], for one goroutine at a time.
// It suits a long-lived worker, whose Gets and Puts it serves without touching
// anything shared.
//
// To the pool, what a Local holds is in use: MaxIdle, ageing and Clear do not
// reach it, and Stats count only what moves between the two. A Local may be
// dropped without Flush; its objects are then collected.
type Local[T any] struct {
	_     noCopy
	full  bool          // slot holds an object
	slot  cache.Item[T] // all that the inlined Get and Put use; stack takes the overflow
	pool  *Pool[T]
	len   int
	stack [localDepth]cache.Item[T]
	_     proc.Pad // workers' Locals are often made together
}

// Local returns a new, empty cache in front of p.
func (p *Pool[T]) Local() *Local[T] {
	p.started()
	return &Local[T]{pool: p}
}

// Get returns an object from l, or else from the pool.
func (l *Local[T]) Get() T {
	return inlineGet(func() (x T) {
		if l.full && !check.Enabled {
			x, l.slot.Value, l.full = l.slot.Value, x, false
			return x
		}
		return l.getSlow()
	})
}

func (l *Local[T]) getSlow() T {
	var it cache.Item[T]
	switch {
	case l.full:
		it, l.slot, l.full = l.slot, it, false
	case l.len > 0:
		l.len--
		it, l.stack[l.len] = l.stack[l.len], it
	default:
		return l.pool.Get()
	}
	it.Tag.Get()
	return it.Value
}

// Put is like [Pool.Put], Reset included, but keeps x in l.
func (l *Local[T]) Put(x T) {
	inlinePut(x, func(x T) {
		if word := firstWord(x); word == 0 || check.Enabled {
			l.checkAndPutSlow(x)
			return
		}
		if l.pool.Reset != nil {
			var ok bool
			x, ok = l.pool.Reset(x)
			if word := firstWord(x); word == 0 || !ok {
				l.checkResetAndPutSlow(x, ok)
				return
			}
		}
		if l.full {
			l.putSlow(x)
			return
		}
		l.slot.Value, l.full = x, true
	})
}

// checkAndPutSlow is Put for an x that may be nil, or that the checked build must see.
//
//go:noinline
func (l *Local[T]) checkAndPutSlow(x T) {
	if isNil(x) {
		return
	}
	if x, ok := l.pool.reset(x); ok {
		l.putSlow(x)
	}
}

// checkResetAndPutSlow finishes a Put whose Reset may have refused the object.
//
//go:noinline
func (l *Local[T]) checkResetAndPutSlow(x T, ok bool) {
	if ok && !isNil(x) {
		l.putSlow(x)
	}
}

func (l *Local[T]) putSlow(x T) {
	it := item(x)
	if !l.full {
		l.slot, l.full = it, true
		return
	}
	if l.len == localDepth {
		l.len = localDepth / 2
		l.pool.started().Give(l.stack[l.len:])
	}
	l.stack[l.len] = it
	l.len++
}

// Flush hands all of l's objects to the pool. l stays usable.
func (l *Local[T]) Flush() {
	c := l.pool.started()
	c.Give(l.stack[:l.len])
	if l.full {
		c.GiveOne(l.slot)
	}
	l.slot, l.full, l.len = cache.Item[T]{}, false, 0
}

// noCopy makes go vet flag copies of the struct that holds it.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}
