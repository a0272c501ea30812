package slabwriter

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/internal/proc"
)

const (
	maxInt = int(^uint(0) >> 1)

	// A slab too large to be copied keeps up to this much free in front of its
	// records, so that drop notices can go out in the same call.
	noticeRoom = 1 << 10
)

// A position is a place in the output: after so many records of a slab.
type position struct {
	slab    uint64
	records int
}

func (p position) after(q position) bool {
	return p.slab > q.slab || p.slab == q.slab && p.records > q.records
}

// A queue holds slabs in the order of their opening, which is the order of
// output, and keeps their memory within a budget. An open slab is published in
// a lane. An ordered writer has one lane, so only its last slab can be open. With
// Unordered, the processor's number picks the lane, so a goroutine that moves may
// put a later record in an earlier slab.
//
// Writer.mu guards everything, except that producers use what is before the pad.
type queue struct {
	lanes   []atomic.Pointer[slab] // a power of two of them
	journal *journaled             // nil without one; never changes
	_       proc.Pad

	smallSlab, largeSlab int
	reserve              int // of the budget, for Urgent records
	overhead             int // of a record that has a slab to itself
	procs                int
	hasNotices           bool

	head, tail *slab
	opened     uint64 // slabs ever pushed
	sealed     int    // queued slabs that take no more records
	queued     footprint
	memory     memory
}

// newLanes asks for a whole cache line, to keep busy neighbours out of it.
func newLanes(n int) []atomic.Pointer[slab] {
	return make([]atomic.Pointer[slab], n, max(n, proc.CacheLine/(bits.UintSize/8)))
}

// front is the position of the next record to go out.
func (q *queue) front() position {
	if q.head == nil {
		return position{slab: q.opened + 1}
	}
	return position{q.head.number, q.head.settled}
}

// back is a position after every record accepted so far.
func (q *queue) back() position {
	if q.tail == nil {
		return q.front()
	}
	return position{q.tail.number, q.tail.reserved()}
}

// lastLane is the lane in which a record follows all earlier ones.
func (q *queue) lastLane() int {
	if q.tail == nil {
		return 0
	}
	return q.tail.lane
}

// longestRecord returns the length of the longest record that can be queued.
func (q *queue) longestRecord(urgent bool) int {
	if q.overhead == 0 {
		return q.budget(urgent)
	}
	return max(0, min(q.budget(urgent)-q.overhead, journal.MaxRecord))
}

func (q *queue) budget(urgent bool) int {
	if urgent {
		return q.memory.budget
	}
	return q.memory.budget - q.reserve
}

func (q *queue) isHalfFull() bool { return q.queued.bytes > q.budget(false)/2 }

// append adds a record to the lane's open slab, if it fits there. An urgent one
// goes to the last slab if that is open, even if it is in no lane; see slab.forUrgent.
func (q *queue) append(record []byte, lane int, urgent bool) bool {
	s := q.lanes[lane].Load()
	if urgent && q.tail != nil && !q.tail.sealed {
		s = q.tail
	}
	if s == nil {
		return false
	}
	if s.hasRoomFor(record) && s.append(record) {
		return true
	}
	if !s.holds(extent(s.cursor.Load())) {
		q.seal(s)
	}
	return false
}

// add queues a record, if there is room.
func (q *queue) add(record []byte, lane int, urgent bool) bool {
	if q.append(record, lane, urgent) {
		return true
	}
	s := q.take(len(record)+q.overhead, q.queued.room(q.budget(false)))
	if s == nil && urgent && q.reserve > 0 {
		s = q.take(len(record)+q.overhead, q.queued.room(q.budget(true)))
	}
	if s == nil {
		q.seal(q.head) // so that the output frees it without waiting for FlushInterval
		return q.append(record, q.lastLane(), urgent)
	}
	q.seal(q.lanes[lane].Load())
	if q.tail != nil && q.tail.forUrgent {
		q.seal(q.tail)
	}
	s.forUrgent = urgent && s.span.size > q.queued.room(q.budget(false))
	s.open(record, lane)
	q.queued.add(s.span.size)
	q.push(s)
	return true
}

// lend queues the lender's record without copying it.
func (q *queue) lend(lender *waiter) {
	if lender.slab == nil {
		lender.slab = newSlab(nil, 0, 1)
	}
	lender.slab.borrow(lender)
	q.seal(q.tail)
	lender.slab.lane = q.lastLane()
	q.push(lender.slab)
}

func (q *queue) push(s *slab) {
	q.opened++
	s.number, s.openedAt = q.opened, time.Now()
	s.sealed, s.settled = false, 0
	if q.tail == nil {
		q.head = s
	} else {
		q.tail.next = s
	}
	q.tail = s
	if s.final.Load() != 0 {
		q.seal(s)
	} else if !s.forUrgent {
		q.lanes[s.lane].Store(s)
	}
}

// seal withdraws a queued slab, if there is one, from producers.
func (q *queue) seal(s *slab) {
	if s == nil || s.sealed {
		return
	}
	s.overflow()
	s.sealed = true
	q.sealed++
	q.lanes[s.lane].CompareAndSwap(s, nil)
}

// remove takes out a sealed slab, which is nearly always the head.
func (q *queue) remove(s *slab) {
	var ahead *slab
	link := &q.head
	for ; *link != s; link = &ahead.next {
		ahead = *link
	}
	if *link, s.next = s.next, nil; q.tail == s {
		q.tail = ahead
	}
	q.sealed--
	if !s.borrowed {
		q.queued.remove(s.span.size)
		if q.journal == nil || q.leaveJournal(s) {
			q.memory.put(s.span)
		}
	}
}

// forfeit leaves the memory of s to a call that has been abandoned.
func (q *queue) forfeit(s *slab) {
	if !s.borrowed && q.journal == nil {
		q.memory.forfeit(s.span.chunk)
	}
}

// countersPerSlab returns how many commit counters a slab could use. Among several
// lanes, each serves one processor or a few. More counters would stay unused, and
// still have to be cleared and summed under the mutex.
func (q *queue) countersPerSlab() int {
	if len(q.lanes) > 1 {
		return 1
	}
	return q.procs
}

// slabSize returns the size of the next slab. While the destination keeps up, a
// few small slabs go round and stay in the processors' caches. When it falls
// behind, large ones give it fewer calls.
func (q *queue) slabSize() int {
	if q.sealed > len(q.lanes)+1 {
		return q.largeSlab
	}
	return q.smallSlab
}

// take returns a slab of at most room bytes for a record of n, or nil.
func (q *queue) take(n, room int) *slab {
	if n > room {
		return nil
	}
	// A long record gets a multiple of the size, so that others can reuse its slab.
	size := q.slabSize()
	r := request{need: n, want: n + min((size-n%size)%size, room-n), exact: n <= size}
	r.most = min(room, max(q.largeSlab, r.want+min(r.want/4, room-r.want)))
	span, ok := q.memory.take(r)
	if !ok {
		return nil
	}
	switch {
	case span.slab != nil && len(span.slab.buf) >= n:
	case q.journal != nil:
		span.slab = newJournalSlab(q.journal, span, q.countersPerSlab())
	default:
		front := 0
		if q.hasNotices && span.size > maxScratch {
			front = min(noticeRoom, span.size-n)
		}
		span.slab = newSlab(span.bytes(), front, q.countersPerSlab())
	}
	span.slab.span = span
	return span.slab
}

// unsettled counts the copied records that are neither written nor failed.
func (q *queue) unsettled() (records uint64, bytes int) {
	for s := q.head; s != nil; s = s.next {
		if !s.borrowed {
			sum := s.committed()
			records += uint64(sum.records() - s.settled)
			bytes += int(sum.bytes()) - s.start(s.settled)
		}
	}
	return records, bytes
}
