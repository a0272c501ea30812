package pools

import "github.com/percore/percore/internal/proc"

// These designs choose a shard again in Put, to show what caching the index saves.

// UncachedByProcessor is StacksByProcessor with a second pin in Put.
type UncachedByProcessor struct{ stacks }

// NewUncachedByProcessor returns an empty pool.
func NewUncachedByProcessor() *UncachedByProcessor {
	return &UncachedByProcessor{newStacks(byProcessor)}
}

// Get implements Pool.
func (p *UncachedByProcessor) Get() *Object {
	id := proc.Pin()
	proc.Unpin(id)
	return p.getFrom(id)
}

// Put implements Pool.
func (p *UncachedByProcessor) Put(o *Object) {
	id := proc.Pin()
	proc.Unpin(id)
	p.shard(id).push(o)
}

// Churn implements Pool.
func (p *UncachedByProcessor) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// UncachedAtRandom is sharding alone: no pin and no cached index.
type UncachedAtRandom struct{ stacks }

// NewUncachedAtRandom returns an empty pool.
func NewUncachedAtRandom() *UncachedAtRandom { return &UncachedAtRandom{newStacks(atRandom)} }

// Get implements Pool.
func (p *UncachedAtRandom) Get() *Object { return p.getFrom(atRandom()) }

// Put implements Pool.
func (p *UncachedAtRandom) Put(o *Object) { p.shard(atRandom()).push(o) }

// Churn implements Pool.
func (p *UncachedAtRandom) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
