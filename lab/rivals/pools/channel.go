package pools

import "github.com/percore/percore/internal/proc"

// Channel is one buffered channel.
type Channel struct {
	idle chan *Object
	// The runtime allocates a channel's lock and indexes in about 100 bytes,
	// next to the last one's. These keep two shards' off one cache line.
	spacers [3]chan *Object
}

// NewChannel returns an empty pool.
func NewChannel() *Channel {
	p := &Channel{idle: make(chan *Object, capacity)}
	for i := range p.spacers {
		p.spacers[i] = make(chan *Object, 1)
	}
	return p
}

// Get implements Pool.
func (p *Channel) Get() *Object {
	select {
	case o := <-p.idle:
		return o
	default:
		return NewObject()
	}
}

// Put implements Pool.
func (p *Channel) Put(o *Object) {
	select {
	case p.idle <- o:
	default:
	}
}

// Churn implements Pool.
func (p *Channel) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// ShardedChannel is a Channel for each processor. Get notes the shard in
// the object, and Put sends it back there.
type ShardedChannel struct{ shards []padded[Channel] }

// NewShardedChannel returns an empty pool.
func NewShardedChannel() *ShardedChannel {
	shards := newShards[Channel]()
	for i := range shards {
		shards[i].shard = *NewChannel()
	}
	return &ShardedChannel{shards}
}

// Get implements Pool.
func (p *ShardedChannel) Get() *Object {
	id := proc.Pin()
	proc.Unpin(id)
	i := id & (len(p.shards) - 1)
	o := p.shards[i].shard.Get()
	o.home = uint16(i)
	return o
}

// Put implements Pool.
func (p *ShardedChannel) Put(o *Object) { p.shards[o.home].shard.Put(o) }

// Churn implements Pool.
func (p *ShardedChannel) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
