package pools

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// NeverEvict has the shape that sync.Pool had before Go 1.13: for each
// processor one private object and a list under a mutex, which the others may
// steal from. It keeps every object.
type NeverEvict struct {
	caches atomic.Pointer[[]padded[cache]] // nil until used
	create func() *Object
}

type cache struct {
	private *Object // touched only while pinned to this cache's processor

	mu     sync.Mutex
	shared []*Object
}

// NewNeverEvict returns an empty pool that calls create on a miss.
func NewNeverEvict(create func() *Object) *NeverEvict { return &NeverEvict{create: create} }

// pin returns the caches and the number of the caller's, with the caller pinned.
func (p *NeverEvict) pin() ([]padded[cache], int) {
	id := proc.Pin()
	caches := p.caches.Load()
	if caches == nil || id >= len(*caches) {
		proc.Unpin(id)
		return p.pinSlow(caches, id)
	}
	race.Acquire(unsafe.Pointer(&(*caches)[id]))
	return *caches, id
}

// pinSlow starts afresh, as sync.Pool does when GOMAXPROCS grows.
func (p *NeverEvict) pinSlow(old *[]padded[cache], id int) ([]padded[cache], int) {
	caches := newShards[cache]()
	if id >= len(caches) {
		caches = make([]padded[cache], 1<<bits.Len(uint(id)))
	}
	p.caches.CompareAndSwap(old, &caches)
	return p.pin()
}

func unpin(c *cache, id int) {
	race.Release(unsafe.Pointer(c))
	proc.Unpin(id)
}

// Get implements Pool.
func (p *NeverEvict) Get() *Object {
	caches, id := p.pin()
	c := &caches[id].shard
	o := c.private
	c.private = nil
	unpin(c, id)
	for i := 0; o == nil && i < len(caches); i++ {
		o = caches[(id+i)&(len(caches)-1)].shard.takeShared()
	}
	if o == nil {
		return p.create()
	}
	return o
}

func (c *cache) takeShared() (o *Object) {
	c.mu.Lock()
	if last := len(c.shared) - 1; last >= 0 {
		o, c.shared[last] = c.shared[last], nil
		c.shared = c.shared[:last]
	}
	c.mu.Unlock()
	return o
}

// Put implements Pool.
func (p *NeverEvict) Put(o *Object) {
	caches, id := p.pin()
	c := &caches[id].shard
	if c.private == nil {
		c.private = o
		unpin(c, id)
		return
	}
	unpin(c, id)
	c.mu.Lock()
	c.shared = append(c.shared, o)
	c.mu.Unlock()
}

// Churn implements Pool.
func (p *NeverEvict) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
