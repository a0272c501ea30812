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

// Miss counts n objects that were wanted and not there.
//
//go:norace
func (c *Cache[T]) Miss(n int) {
	race.Disable()
	id := proc.Pin()
	home := c.home(id)
	proc.Unpin(id)
	home.misses.Add(uint64(n))
	race.Enable()
}

// Refuse counts an object that was offered and not wanted.
//
//go:norace
func (c *Cache[T]) Refuse() {
	race.Disable()
	c.core.Load().refused.Add(1)
	race.Enable()
}

// Stats returns the counts, after catching up with evictions that nobody has
// counted yet.
//
//go:norace
func (c *Cache[T]) Stats() Stats {
	k := c.loadCore()
	defer k.schedule.Revive()
	shards := k.lock()
	defer k.unlock()
	for _, s := range shards {
		// Until its grace has passed, a Get that began before a Clear may
		// still turn an eviction into a hit.
		k.settleCleared(s)
		k.stillFading(&s.shelf)
	}
	return k.count()
}

// count reads what came in before what went out, so that under traffic Idle errs
// low, and never passes the limit. Without the locks it is only an estimate.
//
//go:norace
func (k *core[T]) count() (st Stats) {
	var stored uint64
	for _, s := range *k.shards.Load() {
		stored += (s.turns.load()+1)/2 + s.pushes.load() + s.shelf.puts.load()
	}
	for _, s := range *k.shards.Load() {
		st.Hits += s.turns.load()/2 + s.pops.load() + s.shelf.hits.load()
		st.Misses += s.misses.Load()
	}
	st.Refused, st.Evicted = k.refused.Load(), k.evicted.Load()
	st.Puts = stored + st.Refused
	st.Idle = int(stored - min(stored, st.Hits+st.Evicted))
	return st
}
