package cache

import (
	"math/bits"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// A counter has one writer at a time and any readers. The writer uses a plain
// store where that cannot tear: by Go's memory model, a reader of one word
// sees some value that was written.
type counter struct {
	_ [0]atomic.Uint64 // aligns n on 32-bit machines
	n uint64
}

//go:norace
func (c *counter) add(n int) {
	if bits.UintSize == 64 {
		c.n += uint64(n)
	} else {
		atomic.AddUint64(&c.n, uint64(n))
	}
}

//go:norace
func (c *counter) load() uint64 { return atomic.LoadUint64(&c.n) }

// Stats is a Cache's counts, as package pool documents them.
type Stats struct {
	Hits, Misses, Puts, Refused, Evicted uint64
	Idle                                 int
}

// Miss counts an object that was wanted and not there.
//
//go:norace
func (c *Cache[T]) Miss() {
	race.Disable()
	home := &c.core.Load().base
	id := proc.Pin()
	if s := c.shardOf(id); s != nil {
		home = &s.shelf
	}
	proc.Unpin(id)
	home.misses.Add(1)
	race.Enable()
}

// Refuse counts an object that was offered and not wanted.
//
//go:norace
func (c *Cache[T]) Refuse() {
	race.Disable()
	id, _, home := c.pin(c.core.Load())
	proc.Unpin(id)
	home.refused.Add(1)
	race.Enable()
}

// Stats returns the counts, after catching up with evictions that nobody has
// counted yet.
//
// With every shelf locked, objects move only between users and open stacks, and
// each stack is read in one load. So Idle is off by no more than the objects that
// change processors meanwhile. Puts needs no counter: whatever was Put has been
// refused, evicted or handed out, or is still idle.
//
//go:norace
func (c *Cache[T]) Stats() (st Stats) {
	k := c.loadCore()
	defer k.schedule.Revive()
	shelves := k.lockAll()
	defer k.unlockAll()

	// A Get that was pinned before a Clear may still take a private object. So those
	// objects can be counted as evicted only after a grace period.
	k.finishClear(shelves)
	if f := k.fading.Load(); f.collected() {
		k.endFading(0)
	} else if f != nil {
		st.Idle = f.count
	}
	for _, sh := range shelves {
		var counts uint64
		if sh.shard != nil {
			counts = sh.shard.counts.load()
		}
		st.Idle += sh.fresh.count() + sh.victims.count() + int(counts%onePlace)
		st.Hits += sh.hits + counts/oneHit
		st.Misses += sh.misses.Load()
		st.Refused += sh.refused.Load()
		st.Evicted += sh.evicted
	}
	st.Puts = st.Refused + st.Evicted + st.Hits + uint64(st.Idle)
	return st
}
