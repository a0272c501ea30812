//go:build amd64 && !race && !purego

package slabwriter

import "sync/atomic"

// A releaseCounter has one writer at a time. Whoever loads a sum also sees what
// the writer stored before it.
//
// On amd64 stores become visible in program order, so a plain one does that. An
// atomic one would also wait for the record's cache misses, to order itself
// before later loads. Nothing needs that: no producer decides from a load
// whether to wake output, which polls the counters.
type releaseCounter struct{ n uint64 }

func (c *releaseCounter) Add(n uint64)   { c.n += n }
func (c *releaseCounter) Load() uint64   { return atomic.LoadUint64(&c.n) }
func (c *releaseCounter) Store(n uint64) { atomic.StoreUint64(&c.n, n) }
