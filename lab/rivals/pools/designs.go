package pools

// To add a contender, write its file and add it to one list here. The tests
// and that list's experiment both pick it up.

// A Design is one kind of pool.
type Design struct {
	Name string
	New  func() Pool
}

// Libraries run beside the rival designs.
var Libraries = []Design{
	design("sync.Pool", func() *Standard { return NewStandard(NewObject) }),
	design("pool.Pool", func() *Percore { return NewPercore(NewObject) }),
}

// Primitives are the published designs, under their published names.
var Primitives = []Design{
	design("ShardedAtomicBasedPool", NewStacksByProcessor),
	design("ShardedRingBufferCondPool", NewShardedCondRing),
	design("ShardedMutexRingBufferPool", NewShardedMutexRing),
	design("ShardedGoroutineIDPool", NewStacksByGoroutine),
	design("ShardedChannelBasedPool", NewShardedChannel),
	design("ChannelBasedPool", NewChannel),
	design("ProcPinnedMutexRingBufferPool", NewPinnedMutexRing),
	design("RingBufferCondPool", NewCondRing),
	design("MutexRingBufferPool", NewMutexRing),
	design("AtomicBasedPool", NewStack),
}

// Steps add one technique at a time to the lock-free stack.
var Steps = []Design{
	design("one-stack", NewStack),
	design("pinning", NewPinnedStack),
	design("sharding", NewUncachedAtRandom),
	design("sharding+pinning", NewUncachedByProcessor),
	design("sharding+pinning+caching", NewStacksByProcessor),
}

// A Selector is a sharded stack with one way to choose the shard. Its pools are Traceable.
type Selector struct {
	Design
	// Choose does nothing but choose, n times. Its result keeps the compiler
	// from removing the work.
	Choose func(n int) int
}

// Selectors lists every selector.
var Selectors = []Selector{
	{design("procPin", NewStacksByProcessor), pinRepeatedly},
	{design("stack-address", NewStacksByAddress), func(n int) int { return sum(n, byAddress) }},
	{design("goroutine-id", NewStacksByGoroutine), func(n int) int { return sum(n, byGoroutine) }},
	{design("random", NewStacksAtRandom), func(n int) int { return sum(n, atRandom) }},
}

// A Policy is a pool with one way to age idle objects. It calls create on a miss.
type Policy struct {
	Name string
	New  func(create func() *Object) Pool
}

// Policies lists every policy.
var Policies = []Policy{
	policy("clear-at-every-GC", NewClearAtGC),
	policy("sync.Pool", NewStandard),
	policy("pool.Pool", NewPercore),
	policy("never-evict", NewNeverEvict),
}

func design[P Pool](name string, newPool func() P) Design {
	return Design{name, func() Pool { return newPool() }}
}

func policy[P Pool](name string, newPool func(func() *Object) P) Policy {
	return Policy{name, func(create func() *Object) Pool { return newPool(create) }}
}
