// Package cache holds the idle objects of a pool.
//
// An idle object is in exactly one of three kinds of place:
//
//	private stack   one for each busy processor, which uses it while pinned, with
//	                plain loads and stores (shard.go, depth.go, gate.go)
//	shelf           one beside each private stack, and one more, the base; anyone
//	                may use a shelf under its mutex (shelf.go, transfer.go)
//	fading          held by a weak pointer, until a collection takes it (fading.go)
//
// A Get tries its own private stack, then the shelves, and then what is fading.
//
// A processor's private stack and its shelf together are its shard. A new cache has only
// the base, which serves processors until they have made enough calls to deserve a shard,
// so a lightly used pool stays small however many processors there are.
//
// A tick is one step of ageing, after a garbage collection or by the clock (age.go). A
// shelved object is fresh until its first tick, and then a victim.
//
// Locks nest in this order: shelves by index, the base first; then the pin. Pinned
// code takes no lock. Age, Clear and Stats hold all the locks, so whoever holds any one
// shelf's lock knows that none of those is running.
//
// None of this is visible to the race detector, which would otherwise order all
// users of a shard and so hide their races. Entry points call race.Disable,
// whatever touches shared state is go:norace, and each Item carries the one
// ordering that users are promised: its Put happens before its Get.
package cache

import (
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
// TryGet, TryPut and Started work on the zero Cache; the rest need Start.
type Cache[T any] struct {
	// size is the length of table. addShard stores table first, and readers load size
	// first, so the table that they find is at least that long.
	size atomic.Uintptr
	// table is an array of each processor's shard, or noShard. It is replaced, never
	// changed. An atomic.Pointer would cost the fast paths three loads.
	table unsafe.Pointer
	core  atomic.Pointer[core[T]]
}

// A core is the part of a Cache that ageing may touch.
type core[T any] struct {
	// Every slow call reads these, and they seldom change.
	Config
	grown    atomic.Pointer[[]*shelf[T]] // see shelves; replaced under the base's lock, by a longer one
	fading   atomic.Pointer[fading[T]]   // nil: none; replaced under the base's lock
	nonEmpty shelfBits                   // of the first group of shelves
	schedule tick.Schedule

	// Mostly processors that have no shard write these, and a busy one soon gets a shard.
	baseCalls atomic.Uint32 // of all those processors together; see restartWarmUp
	base      shelf[T]
	onlyBase  [1]*shelf[T] // an allocation of its own would add to every collection's work
}

// shelves returns the base, and then the shelf of each shard.
//
//go:norace
func (k *core[T]) shelves() []*shelf[T] {
	if all := k.grown.Load(); all != nil {
		return *all
	}
	return k.onlyBase[:]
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
//
//go:norace
func (c *Cache[T]) Start(cfg Config) {
	k := &core[T]{Config: cfg}
	k.base.nonEmpty = &k.nonEmpty
	k.onlyBase[0] = &k.base
	k.schedule.Init(k, cfg.IdleTimeout)
	race.Disable()
	c.core.CompareAndSwap(nil, k)
	race.Enable()
}

// inTable reports whether the table reaches processor id.
func (c *Cache[T]) inTable(id int) bool { return uintptr(id) < c.size.Load() }

// noShard stands in the table for a processor that has none, which spares the fast
// paths a test for nil. It is just a shard's first field, a gate, and never opens.
var noShard atomic.Uint32

// tableEntry returns the entry of a processor that is inTable. Look at nothing but
// its gate, unless that is open.
//
//go:norace
func (c *Cache[T]) tableEntry(id int) *shard[T] {
	return *(**shard[T])(unsafe.Add(atomic.LoadPointer(&c.table), uintptr(id)*unsafe.Sizeof(c)))
}

// shardOf returns any processor's shard, or nil.
//
//go:norace
func (c *Cache[T]) shardOf(id int) *shard[T] {
	if c.inTable(id) {
		if s := c.tableEntry(id); &s.gate != &noShard {
			return s
		}
	}
	return nil
}

// addShard gives processor id a shard, unless it has one. Shards are never
// removed, which is why GOMAXPROCS may change at any time.
//
//go:norace
func (c *Cache[T]) addShard(id int) {
	k := c.core.Load()
	k.base.Lock()
	defer k.base.Unlock()
	if c.shardOf(id) != nil {
		return
	}
	s := new(shard[T])
	s.shelf.shard = s
	shelves := withShelf(k.shelves(), &s.shelf)
	k.grown.Store(&shelves)

	// Whole cache lines, so that no neighbour in the heap disturbs the fast paths.
	const perLine = proc.CacheLine / int(unsafe.Sizeof(s))
	table := make([]*atomic.Uint32, max(int(c.size.Load()), (id/perLine+1)*perLine))
	for i := range table {
		if table[i] = &noShard; c.inTable(i) {
			table[i] = &c.tableEntry(i).gate
		}
	}
	table[id] = &s.gate
	atomic.StorePointer(&c.table, unsafe.Pointer(&table[0]))
	c.size.Store(uintptr(len(table)))
}

// lockAll stops everything but the use of open private stacks, until unlockAll.
//
//go:norace
func (k *core[T]) lockAll() []*shelf[T] {
	race.Disable()
	k.base.Lock()
	shelves := k.shelves()
	for _, sh := range shelves[1:] {
		sh.Lock()
	}
	return shelves
}

//go:norace
func (k *core[T]) unlockAll() {
	for _, sh := range k.shelves() {
		sh.Unlock()
	}
	race.Enable()
}
