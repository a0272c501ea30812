package slabwriter

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// Processors that write in lockstep pass the cursor's cache line back and forth
// for every record, which costs more than the record. So one whose records
// mostly overlap another's pauses after its commit, and lets the other write a
// run with the line in its own cache. An occasional overlap never gets there.
//
// An overlap shows only after an atomic commit, which waits for the copy. That
// is the slower kind, so records are only sampled until one overlaps.
const (
	sampleEvery  = 32 // records
	crowdedScore = 8  // overlaps in excess of undisturbed records
)

// A commitCounter is one processor's cache line in a slab. Its two extents add
// up to what was committed here.
type commitCounter struct {
	own      releaseCounter // written only while pinned to this counter's index
	shared   atomic.Uint64  // written by anyone
	overlaps atomic.Uint32  // a hint, so a lost update does no harm
	_        [proc.CacheLine - 20]byte
}

// commitQuickly commits a record for a caller that is pinned to id. It does nothing,
// and returns false, if id has no counter of its own or the record is to be scored.
func (s *slab) commitQuickly(id int, size, end extent) bool {
	if uint(id) >= uint(len(s.commits)) || end.records()%sampleEvery == 0 {
		return false
	}
	c := &s.commits[id]
	if c.overlaps.Load() > 0 {
		return false
	}
	c.own.Add(uint64(size))
	return true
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
