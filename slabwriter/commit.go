package slabwriter

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// Processors that write in lockstep pass the cursor's cache line back and forth
// for every record, which costs more than the record. So one whose records
// mostly overlap another's pauses after its commit, and lets the other write a
// run with the line in its own cache. An occasional overlap never gets there.
const (
	crowdedScore = 8    // overlaps in excess of undisturbed records
	backOffSpins = 4000 // a microsecond or two
)

// A commitCounter is one processor's cache line in a slab.
type commitCounter struct {
	atomic.Uint64               // an extent
	overlaps      atomic.Uint32 // a hint, so a lost update does no harm
	_             [proc.CacheLine - 12]byte
}

// crowded scores one record, and reports whether to back off.
func (c *commitCounter) crowded(overlapped bool) bool {
	score := c.overlaps.Load()
	switch {
	case overlapped && score >= crowdedScore:
		return true
	case overlapped:
		c.overlaps.Store(score + 1)
	case score > 0:
		c.overlaps.Store(score - 1)
	}
	return false
}

func backOff() {
	for range backOffSpins {
		// Touch no memory.
	}
}
