package pools

import (
	"sync"

	"github.com/percore/percore/internal/proc"
)

// CondRing is one ring under one mutex. It creates no more objects than the
// ring holds, and then Get waits on a condition variable.
type CondRing struct {
	mu       sync.Mutex
	returned sync.Cond
	created  int
	idle     ring
}

// NewCondRing returns an empty pool.
func NewCondRing() *CondRing {
	p := new(CondRing)
	p.returned.L = &p.mu
	return p
}

// Get implements Pool.
func (p *CondRing) Get() *Object {
	p.mu.Lock()
	o := p.idle.take()
	for ; o == nil && p.created == capacity; o = p.idle.take() {
		p.returned.Wait()
	}
	if o == nil {
		p.created++
		p.mu.Unlock()
		return NewObject()
	}
	p.mu.Unlock()
	return o
}

// Put implements Pool.
func (p *CondRing) Put(o *Object) {
	p.mu.Lock()
	p.idle.add(o)
	p.mu.Unlock()
	p.returned.Signal()
}

// Churn implements Pool.
func (p *CondRing) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// ShardedCondRing is a CondRing for each processor. Get notes the shard in
// the object, and Put sends it back there.
type ShardedCondRing struct{ shards []padded[CondRing] }

// NewShardedCondRing returns an empty pool.
func NewShardedCondRing() *ShardedCondRing {
	shards := newShards[CondRing]()
	for i := range shards {
		shards[i].shard.returned.L = &shards[i].shard.mu
	}
	return &ShardedCondRing{shards}
}

// Get implements Pool.
func (p *ShardedCondRing) Get() *Object {
	id := proc.Pin()
	proc.Unpin(id)
	i := id & (len(p.shards) - 1)
	o := p.shards[i].shard.Get()
	o.home = uint16(i)
	return o
}

// Put implements Pool.
func (p *ShardedCondRing) Put(o *Object) { p.shards[o.home].shard.Put(o) }

// Churn implements Pool.
func (p *ShardedCondRing) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
