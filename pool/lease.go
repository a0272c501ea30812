package pool

// A Lease is the use of one object of a [Bounded]. It is a small value, which
// may be copied. The first Release, Discard or Detach on any copy ends it. A
// later Release or Discard does nothing, so this is right:
//
//	defer l.Release()
//	if err := use(l.Value()); err != nil {
//		l.Discard()
//	}
//
// The zero Lease has already ended.
type Lease[T any] struct {
	object *object[T]
	number uint64 // among the object's leases, as it stands in the object's state
}

// Value returns the object. It panics if the lease has ended.
func (l Lease[T]) Value() T {
	if l.object == nil || !onLoan(l.object.state.Load(), l.number) {
		panic("percore: Lease.Value after the lease has ended")
	}
	return l.object.value
}

// Release gives the object back, after Reset. It destroys one that the pool no
// longer wants: after Close, Clear or the end of its life, or above a lowered Max.
func (l Lease[T]) Release() {
	o := l.object
	if o == nil {
		return
	}
	b := o.pool
	// An object that is still in its list, and not condemned, only has to be marked.
	if b.keepAsIs && o.state.CompareAndSwap(l.number|listed, l.number|listed|ended|idle) {
		b.announceIdle()
	} else if l.end() && b.reset(o) {
		b.giveBack(o)
	}
}

// Discard destroys the object, which makes room for a new one.
func (l Lease[T]) Discard() {
	if l.end() {
		l.object.pool.destroy(l.object)
	}
}

// Detach ends the lease and returns the object, which is now the caller's to
// dispose of: the pool frees its place, and calls neither Reset nor Destroy.
// It panics if the lease has ended.
func (l Lease[T]) Detach() T {
	if !l.end() {
		panic("percore: Lease.Detach after the lease has ended")
	}
	return l.object.pool.detach(l.object)
}

// end reports whether this call ended the lease. If so it has claimed the object.
func (l Lease[T]) end() bool {
	if l.object == nil {
		return false
	}
	for {
		s := l.object.state.Load()
		if !onLoan(s, l.number) {
			return false
		}
		if l.object.state.CompareAndSwap(s, s|ended) {
			return true
		}
	}
}
