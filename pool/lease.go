package pool

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// An object's state is a word: a turn, which names its current or last lease,
// and these flags. Claiming it and ending a lease are each a compare-and-swap,
// so an object has one owner and a lease ends once.
const (
	ended  = 1 << iota // that lease is over
	idle               // anyone may claim the object; implies ended and listed
	listed             // it is in an idleList; changes under that list's lock
	turn               // one unit of the turn

	flags = turn - 1
)

// An object is what a Bounded knows about one value.
type object[T any] struct {
	state atomic.Uint64
	pool  *Bounded[T]

	// For whoever has claimed the object.
	value T
	list  *idleList[T] // the last that it joined

	// Under the lock of the list that it is in.
	below    *object[T]
	listedAt uint64 // the turn in which it joined
	seen     uint64 // its state at the last tick

	_ proc.Pad
}

// lend starts a lease if o is idle, and leaves o in its list.
func (o *object[T]) lend() (Lease[T], bool) {
	s := o.state.Load()
	next := s&^flags + turn
	return Lease[T]{o, next}, s&idle != 0 && o.state.CompareAndSwap(s, next|listed)
}

// A Lease is the use of one object of a [Bounded]. It is a small value, which
// may be copied. The first Release or Discard on any copy ends it, and later
// ones do nothing, so this is right:
//
//	defer l.Release()
//	if err := use(l.Value()); err != nil {
//		l.Discard()
//	}
//
// The zero Lease has already ended.
type Lease[T any] struct {
	object *object[T]
	turn   uint64
}

// Value returns the object. It panics if the lease has ended.
func (l Lease[T]) Value() T {
	if l.object == nil || l.object.state.Load()&^listed != l.turn {
		panic("percore: Lease.Value after the lease has ended")
	}
	return l.object.value
}

// Release gives the object back, after Reset. If the pool is closed, it
// destroys the object.
func (l Lease[T]) Release() {
	o := l.object
	if o == nil {
		return
	}
	b := o.pool
	// An object that is still in its list only has to be marked.
	if b.cfg.Reset != nil || b.closed.Load() || !o.state.CompareAndSwap(l.turn|listed, l.turn|listed|ended|idle) {
		if !l.end() || !b.reset(o) {
			return
		}
		if !o.state.CompareAndSwap(l.turn|listed|ended, l.turn|listed|ended|idle) {
			b.idle.home().add(o)
		}
	}
	b.nowIdle()
}

// Discard destroys the object, which makes room for a new one.
func (l Lease[T]) Discard() {
	if l.object != nil && l.end() {
		l.object.pool.destroy(l.object)
	}
}

// end reports whether this call ended the lease. If so the object is the caller's.
func (l Lease[T]) end() bool {
	for {
		s := l.object.state.Load()
		if s&^listed != l.turn {
			return false
		}
		if l.object.state.CompareAndSwap(s, s|ended) {
			return true
		}
	}
}
