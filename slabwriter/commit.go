package slabwriter

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// Processors that write in lockstep pass the cursor's cache line back and forth
// for every record, which costs more than the record. So one of them pauses after
// its commit, and lets the other write a run with the line in its own cache.
//
// A record overlaps if the cursor moves between its reservation and its commit.
// That raises the processor's score, and an undisturbed record lowers it. Only an
// overlap at crowdedScore brings a pause, so an occasional one never does.
//
// The pause pays only if the other has its next records ready. Producers that do
// work between records overlap too, once there are enough of them, and a pause just
// takes their time. So after one in which little was written, the score starts again.
//
// An overlap shows only after an atomic commit, which waits for the copy. That
// is the slower kind, so while the score is zero only a sample of records is scored.
const (
	sampleEvery   = 32 // records
	crowdedScore  = 8  // overlaps in excess of undisturbed records
	worthwhileRun = 24 // records that others write in a pause; one alone can write about 60
)

// A commitCounter is one processor's cache line in a slab. Its two extents add
// up to what was committed here.
type commitCounter struct {
	own      releaseCounter // written only by one processor, pinned; see commitQuickly
	shared   atomic.Uint64  // written by anyone
	overlaps atomic.Uint32  // the score; a hint, so a lost update does no harm
	_        [proc.CacheLine - 20]byte
}

// commitQuickly commits a record for a caller that is pinned to id. It does nothing,
// and returns false, if id has no counter of its own or the record is to be scored.
//
// Processor id owns counter id^lane, if there is one. So the lane's own processor has
// the first, and no two own the same, even if one comes late from another lane.
func (s *slab) commitQuickly(id int, size, end extent) bool {
	own := id ^ s.lane
	if uint(own) >= uint(len(s.commits)) || end.records()%sampleEvery == 0 {
		return false
	}
	c := &s.commits[own]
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

// judgePause resets the score if others have written little during a pause. The count
// says nothing if the slab was sealed or reused meanwhile. It is then usually negative,
// and otherwise costs at most a needless reset.
func (c *commitCounter) judgePause(written int) {
	if 0 <= written && written < worthwhileRun {
		c.overlaps.Store(0)
	}
}
