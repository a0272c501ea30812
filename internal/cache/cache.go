// Package cache holds the idle objects of a pool.
//
// Each processor has a Shard in two parts. The private part is a slot and a
// short stack, which the processor uses pinned, with plain loads and stores.
// The shelf is behind a mutex, and anyone may take from it. The two trade in
// batches. One more shard, the base, has only a shelf: it serves a cache until
// that has had enough calls to deserve a table of shards.
//
// Locks nest in this order: core.mu, shelves by index, the pin. Pinned code
// only ever tries a lock.
//
// None of this is visible to the race detector, which would otherwise order all
// users of a shard and so hide their races. Entry points call race.Disable,
// whatever touches shared state is go:norace, and each Item carries the one
// edge that users are promised.
package cache

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/internal/tick"
)

// Config is a Cache's settings.
type Config struct {
	KeepIdle    int           // ageing leaves this many objects
	IdleTimeout time.Duration // 0: age by collection
	Quota       Quota
}

// A Cache is embedded in a pool. Only the pool's callers touch it, never
// ageing, so a pool that nobody is calling may be overwritten.
//
// Open and Started work on the zero Cache; the rest need Start.
type Cache[T any] struct {
	// grow stores table and then size; shard loads them in the opposite order.
	size  atomic.Uintptr
	table atomic.Pointer[Shard[T]]
	core  atomic.Pointer[core[T]]
}

type core[T any] struct {
	Config
	// shards lists the base and then every table ever made, so that objects
	// and counts outlive a change of GOMAXPROCS. Replaced under mu.
	shards   atomic.Pointer[[]*Shard[T]]
	schedule tick.Schedule

	mu               sync.Mutex    // held to grow, age or clear
	baseCalls        atomic.Uint32 // by processors that have no shard
	refused, evicted atomic.Uint64
	base             Shard[T]
}

// Started reports whether Start has been called.
func (c *Cache[T]) Started() bool { return c.loadCore() != nil }

func (c *Cache[T]) loadCore() *core[T] {
	race.Disable()
	k := c.core.Load()
	race.Enable()
	return k
}

// Start makes the Cache ready. Only the first call counts.
func (c *Cache[T]) Start(cfg Config) {
	k := &core[T]{Config: cfg}
	k.schedule.Init(k, cfg.IdleTimeout)
	race.Disable()
	k.shards.Store(&[]*Shard[T]{&k.base})
	c.core.CompareAndSwap(nil, k)
	race.Enable()
}

// Open returns the shard of the processor that the caller is pinned to, if its
// private part may be used.
func (c *Cache[T]) Open(id int) (*Shard[T], bool) {
	if uintptr(id) >= c.size.Load() {
		return nil, false
	}
	s := (*Shard[T])(unsafe.Add(unsafe.Pointer(c.table.Load()), uintptr(id)*unsafe.Sizeof(Shard[T]{})))
	return s, s.gate.Load() == open
}

// Take fills as much of dst as it can, youngest objects first, and returns how much.
//
//go:norace
func (c *Cache[T]) Take(dst []Item[T]) (n int) {
	race.Disable()
	k := c.core.Load()
	id := proc.Pin()
	home, isOpen := c.Open(id)
	if isOpen {
		n = k.takePrivate(home, dst)
	}
	if home = c.leave(id, home); n < len(dst) {
		n += k.takeShelved(home, dst[n:])
	}
	race.Enable()
	arrive(dst[:n])
	return n
}

// Give stores as much of src as the quota allows, and returns how much. It
// clears those items, and counts the others as refused.
//
//go:norace
func (c *Cache[T]) Give(src []Item[T]) (n int) {
	depart(src)
	race.Disable()
	k := c.core.Load()
	id := proc.Pin()
	home, isOpen := c.Open(id)
	if isOpen {
		n = k.givePrivate(home, src)
	}
	if home = c.leave(id, home); n < len(src) {
		n += k.shelve(home, src[n:])
	}
	race.Enable()
	return n
}

// Share is Give for objects that must stay within every processor's reach.
//
//go:norace
func (c *Cache[T]) Share(src []Item[T]) int {
	depart(src)
	race.Disable()
	defer race.Enable()
	k := c.core.Load()
	return k.shelve(&k.base, src)
}

// leave unpins, does any upkeep that is due, and returns the shard whose shelf
// the caller should use. home is nil if processor id has none.
//
//go:norace
func (c *Cache[T]) leave(id int, home *Shard[T]) *Shard[T] {
	due := home != nil && home.visit()
	proc.Unpin(id)
	if due {
		c.tend(home)
	}
	if home != nil {
		return home
	}
	k := c.core.Load()
	if k.baseCalls.Add(1)%warmUp == 0 {
		c.grow(id)
	}
	return &k.base
}

// grow makes a table with room for processor id.
//
//go:norace
func (c *Cache[T]) grow(id int) {
	k := c.core.Load()
	k.mu.Lock()
	defer k.mu.Unlock()
	size := int(c.size.Load())
	if id < size {
		return
	}
	table := make([]Shard[T], max(runtime.GOMAXPROCS(0), id+1, 2*size))
	old := *k.shards.Load()
	shards := make([]*Shard[T], len(old)+len(table))
	for i := range shards {
		if i < len(old) {
			shards[i] = old[i]
		} else {
			shards[i] = &table[i-len(old)]
			shards[i].index = i
		}
	}
	k.shards.Store(&shards)
	c.table.Store(&table[0])
	c.size.Store(uintptr(len(table)))
}
