package pools

import "github.com/percore/percore/internal/proc"

// These designs pay for pinning and make no use of the processor's number, to
// show what pinning does alone. They unpin at once, because a goroutine that
// waits for a mutex while pinned is a fatal error.

// PinnedStack is Stack with a pin and an unpin before each call.
type PinnedStack struct{ Stack }

// NewPinnedStack returns an empty pool.
func NewPinnedStack() *PinnedStack { return new(PinnedStack) }

// Get implements Pool.
func (p *PinnedStack) Get() *Object {
	proc.Unpin(proc.Pin())
	return p.Stack.Get()
}

// Put implements Pool.
func (p *PinnedStack) Put(o *Object) {
	proc.Unpin(proc.Pin())
	p.Stack.Put(o)
}

// Churn implements Pool.
func (p *PinnedStack) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// PinnedMutexRing is MutexRing with a pin and an unpin before each call.
type PinnedMutexRing struct{ MutexRing }

// NewPinnedMutexRing returns an empty pool.
func NewPinnedMutexRing() *PinnedMutexRing { return new(PinnedMutexRing) }

// Get implements Pool.
func (p *PinnedMutexRing) Get() *Object {
	proc.Unpin(proc.Pin())
	return p.MutexRing.Get()
}

// Put implements Pool.
func (p *PinnedMutexRing) Put(o *Object) {
	proc.Unpin(proc.Pin())
	p.MutexRing.Put(o)
}

// Churn implements Pool.
func (p *PinnedMutexRing) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
