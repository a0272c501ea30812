// Package cache holds the idle objects of a pool.
//
// Each processor has a Shard in two parts. The private part is a slot and a
// short stack, which the processor uses pinned, with plain loads and stores.
// The shelf is behind a mutex, and anyone may take from it. The two trade in
// batches. One more shard, the base, is only ever a shelf: it serves processors
// until they have made enough calls to deserve a shard of their own.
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
// Has and Started work on the zero Cache; the rest need Start.
type Cache[T any] struct {
	// adopt stores table and then size; readers call Has and then Shard.
	size atomic.Uintptr
	// table is an array of each processor's shard, or the base. It is replaced,
	// never changed. An atomic.Pointer would cost the fast paths three loads.
	table unsafe.Pointer
	core  atomic.Pointer[core[T]]
}

// Generic code is compiled in the package that instantiates it, which can
// inline a helper from a package that it does not import only if each package
// in between has compiled a call to it. This line does that; without it the
// fast paths take twice as long.
var _ Cache[any]

type core[T any] struct {
	Config
	shards   atomic.Pointer[[]*Shard[T]] // the base first; replaced under mu, by a longer one
	schedule tick.Schedule

	mu               sync.Mutex    // held to add a shard, or with every shelf; see lock
	baseCalls        atomic.Uint32 // by processors that have no shard
	refused, evicted atomic.Uint64
	mostIdle         atomic.Int64 // seen since the last tick: a floor under the objects in circulation
	fading           atomic.Bool  // some shelf may have objects that only a weak pointer holds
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

// Has reports whether the table reaches processor id.
func (c *Cache[T]) Has(id int) bool { return uintptr(id) < c.size.Load() }

// Shard returns the shard of a processor that the table Has.
//
//go:norace
func (c *Cache[T]) Shard(id int) *Shard[T] {
	return *(**Shard[T])(unsafe.Add(atomic.LoadPointer(&c.table), uintptr(id)*unsafe.Sizeof(c)))
}

// home returns processor id's shard, or the base.
func (c *Cache[T]) home(id int) *Shard[T] {
	if c.Has(id) {
		return c.Shard(id)
	}
	return &c.core.Load().base
}

// Take fills as much of dst as it can, youngest objects first, and returns how much.
//
//go:norace
func (c *Cache[T]) Take(dst []Item[T]) (n int) {
	race.Disable()
	k := c.core.Load()
	id := proc.Pin()
	home := c.home(id)
	slow := true
	if home.Open() {
		n, slow = k.takePrivate(home, dst)
	}
	if c.leave(id, home, slow); n < len(dst) {
		n += k.takeShelved(home, dst[n:])
	}
	race.Enable()
	arrive(dst[:n])
	return n
}

// TakeOne is Take for one object.
func (c *Cache[T]) TakeOne() (Item[T], bool) {
	var one [1]Item[T]
	n := c.Take(one[:])
	return one[0], n == 1
}

// Give stores as much of src as the quota allows, refuses the rest, and clears src.
//
//go:norace
func (c *Cache[T]) Give(src []Item[T]) {
	depart(src)
	race.Disable()
	k := c.core.Load()
	id := proc.Pin()
	home := c.home(id)
	slow := true
	if home.Open() {
		src, slow = k.givePrivate(home, src)
	}
	if c.leave(id, home, slow); len(src) > 0 {
		k.shelve(home, src)
	}
	race.Enable()
}

// GiveOne is Give for one object.
func (c *Cache[T]) GiveOne(it Item[T]) { c.Give([]Item[T]{it}) }

// Share is GiveOne for an object that must stay within every processor's reach.
//
//go:norace
func (c *Cache[T]) Share(it Item[T]) {
	src := []Item[T]{it}
	depart(src)
	race.Disable()
	k := c.core.Load()
	k.shelve(&k.base, src)
	race.Enable()
}

// leave unpins. After a slow call, one that needs a shelf, it does any upkeep that is due.
//
//go:norace
func (c *Cache[T]) leave(id int, home *Shard[T], slow bool) {
	if k := c.core.Load(); home == &k.base {
		proc.Unpin(id)
		if k.baseCalls.Add(1)%warmUp == 0 {
			c.adopt(id)
		}
		return
	}
	due := slow && home.visit()
	proc.Unpin(id)
	if due {
		c.tend(home)
	}
}

// adopt gives processor id a shard.
//
//go:norace
func (c *Cache[T]) adopt(id int) {
	k := c.core.Load()
	k.mu.Lock()
	defer k.mu.Unlock()
	if c.home(id) != &k.base {
		return
	}
	old := *k.shards.Load()
	s := &Shard[T]{index: len(old)}
	shards := make([]*Shard[T], len(old)+1)
	for i := range old { //nolint:staticcheck // the race detector would see copy
		shards[i] = old[i]
	}
	shards[s.index] = s
	k.shards.Store(&shards)

	table := make([]*Shard[T], max(runtime.GOMAXPROCS(0), id+1, int(c.size.Load())))
	for i := range table {
		table[i] = c.home(i)
	}
	table[id] = s
	atomic.StorePointer(&c.table, unsafe.Pointer(&table[0]))
	c.size.Store(uintptr(len(table)))
}
