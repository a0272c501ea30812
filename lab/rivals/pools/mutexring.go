package pools

import (
	"sync"

	"github.com/percore/percore/internal/proc"
)

// MutexRing is one ring under one mutex.
type MutexRing struct {
	mu   sync.Mutex
	idle ring
}

// NewMutexRing returns an empty pool.
func NewMutexRing() *MutexRing { return new(MutexRing) }

// Get implements Pool.
func (p *MutexRing) Get() *Object {
	p.mu.Lock()
	o := p.idle.take()
	p.mu.Unlock()
	if o == nil {
		return NewObject()
	}
	return o
}

// Put implements Pool.
func (p *MutexRing) Put(o *Object) {
	p.mu.Lock()
	p.idle.add(o)
	p.mu.Unlock()
}

// Churn implements Pool.
func (p *MutexRing) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// ShardedMutexRing is a MutexRing for each processor. Get notes the shard in
// the object, and Put sends it back there.
type ShardedMutexRing struct{ shards []padded[MutexRing] }

// NewShardedMutexRing returns an empty pool.
func NewShardedMutexRing() *ShardedMutexRing { return &ShardedMutexRing{newShards[MutexRing]()} }

// Get implements Pool.
func (p *ShardedMutexRing) Get() *Object {
	id := proc.Pin()
	proc.Unpin(id)
	i := id & (len(p.shards) - 1)
	o := p.shards[i].shard.Get()
	o.home = uint16(i)
	return o
}

// Put implements Pool.
func (p *ShardedMutexRing) Put(o *Object) { p.shards[o.home].shard.Put(o) }

// Churn implements Pool.
func (p *ShardedMutexRing) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
