package pools

import "github.com/percore/percore/internal/proc"

// stacks is a lock-free stack for each shard. Get notes the shard in the
// object, and Put sends it back there without choosing again.
type stacks struct {
	shards []padded[stack]
	table  *table
	choose func() int // for Trace; each Get calls its selector directly
}

func newStacks(choose func() int) stacks { return stacks{newShards[stack](), new(table), choose} }

func (p *stacks) shard(choice int) *stack { return &p.shards[choice&(len(p.shards)-1)].shard }

func (p *stacks) getFrom(choice int) *Object {
	o := p.shard(choice).pop(p.table)
	o.home = uint16(choice)
	return o
}

// Put implements Pool.
func (p *stacks) Put(o *Object) { p.shard(int(o.home)).push(o) }

// StacksByProcessor picks the shard of the processor that runs Get.
type StacksByProcessor struct{ stacks }

// NewStacksByProcessor returns an empty pool.
func NewStacksByProcessor() *StacksByProcessor { return &StacksByProcessor{newStacks(byProcessor)} }

// Get implements Pool.
func (p *StacksByProcessor) Get() *Object {
	id := proc.Pin()
	proc.Unpin(id)
	return p.getFrom(id)
}

// Churn implements Pool.
func (p *StacksByProcessor) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// StacksByAddress picks a shard by the address of a stack variable.
type StacksByAddress struct{ stacks }

// NewStacksByAddress returns an empty pool.
func NewStacksByAddress() *StacksByAddress { return &StacksByAddress{newStacks(byAddress)} }

// Get implements Pool.
func (p *StacksByAddress) Get() *Object { return p.getFrom(byAddress()) }

// Churn implements Pool.
func (p *StacksByAddress) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// StacksByGoroutine picks a shard by the goroutine's id.
type StacksByGoroutine struct{ stacks }

// NewStacksByGoroutine returns an empty pool.
func NewStacksByGoroutine() *StacksByGoroutine { return &StacksByGoroutine{newStacks(byGoroutine)} }

// Get implements Pool.
func (p *StacksByGoroutine) Get() *Object { return p.getFrom(byGoroutine()) }

// Churn implements Pool.
func (p *StacksByGoroutine) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}

// StacksAtRandom picks a new shard for every Get.
type StacksAtRandom struct{ stacks }

// NewStacksAtRandom returns an empty pool.
func NewStacksAtRandom() *StacksAtRandom { return &StacksAtRandom{newStacks(atRandom)} }

// Get implements Pool.
func (p *StacksAtRandom) Get() *Object { return p.getFrom(atRandom()) }

// Churn implements Pool.
func (p *StacksAtRandom) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
