package slabwriter

import (
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

// A slab's header, of about headerSize bytes, counts against MaxBytes once
// there are more than freeHeaders slabs. Tiny slabs then cannot multiply the
// memory, and a tiny MaxBytes still has all its room.
const (
	headerSize  = 640
	freeHeaders = 128
)

// A position is a place in the output: after so many records of a slab.
type position struct {
	slab    uint64
	records int
}

func (p position) after(q position) bool {
	return p.slab > q.slab || p.slab == q.slab && p.records > q.records
}

// A footprint is the memory of a set of slabs.
type footprint struct{ slabs, bytes int }

func (f *footprint) add(s *slab)    { f.slabs++; f.bytes += len(s.buf) }
func (f *footprint) remove(s *slab) { f.slabs--; f.bytes -= len(s.buf) }

// A queue holds slabs in the order of their opening, which is the order of
// output, and keeps their memory within a budget. An open slab is published in
// a lane. An ordered writer has one lane, so only its last slab can be open.
//
// Writer.mu guards everything, except that producers load from lanes.
type queue struct {
	lanes        []atomic.Pointer[slab] // a power of two of them
	fullSlabSize int
	maxBytes     int
	procs        int
	_            proc.Pad

	slabSize     int // fullSlabSize once a slab has filled up
	head, tail   *slab
	opened       uint64    // slabs ever pushed
	sealed       int       // queued slabs that take no more records
	queued, held footprint // held is queued and free together
	free         []*slab   // the last is the warmest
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

// append adds a record to the lane's open slab, if it fits there.
func (q *queue) append(record []byte, lane int) bool {
	s := q.lanes[lane].Load()
	if s == nil {
		return false
	}
	// Look first, so that a long record leaves the slab open for short ones.
	if s.holds(extent(s.cursor.Load())+extentOf(record)) && s.append(record) {
		return true
	}
	if !s.holds(extent(s.cursor.Load())) {
		q.seal(s)
	}
	q.slabSize = q.fullSlabSize
	return false
}

// add queues a record of at most maxBytes, if there is room.
func (q *queue) add(record []byte, lane int) bool {
	if q.append(record, lane) {
		return true
	}
	s := q.take(len(record))
	if s == nil {
		q.seal(q.head) // only output makes room
		return q.append(record, q.lastLane())
	}
	q.seal(q.lanes[lane].Load())
	s.open(record)
	q.queued.add(s)
	q.push(s, lane)
	return true
}

// lend queues the lender's record without copying it.
func (q *queue) lend(lender *waiter) {
	if lender.slab == nil {
		lender.slab = newSlab(0, 1)
	}
	lender.slab.borrow(lender)
	q.seal(q.tail)
	q.push(lender.slab, q.lastLane())
}

func (q *queue) push(s *slab, lane int) {
	q.opened++
	s.number, s.lane, s.openedAt = q.opened, lane, time.Now()
	s.sealed, s.settled = false, 0
	if q.tail == nil {
		q.head = s
	} else {
		q.tail.next = s
	}
	q.tail = s
	if s.final.Load() == 0 {
		q.lanes[lane].Store(s)
	} else {
		q.seal(s)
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
	q.lanes[s.lane].Store(nil)
}

// pop removes the head, whose records are all settled.
func (q *queue) pop() {
	s := q.head
	if q.head, s.next = s.next, nil; q.head == nil {
		q.tail = nil
	}
	q.sealed--
	if s.borrowed {
		return
	}
	q.queued.remove(s)
	if s.forfeit {
		q.held.remove(s)
	} else {
		q.free = append(q.free, s)
	}
}

// take returns a slab for a record of n bytes, or nil if the budget has none.
func (q *queue) take(n int) *slab {
	room := q.roomBeside(q.queued)
	if n > room {
		return nil
	}
	// Whole multiples of slabSize let long records reuse each other's slabs.
	size := n + min((q.slabSize-n%q.slabSize)%q.slabSize, room-n)
	for i, s := range slices.Backward(q.free) {
		if len(s.buf) == size {
			q.free = slices.Delete(q.free, i, i+1)
			return s
		}
	}
	surplus := 0
	for ; size > q.roomBeside(q.held); surplus++ {
		q.held.remove(q.free[surplus])
	}
	q.free = slices.Delete(q.free, 0, surplus)
	s := newSlab(size, q.procs)
	q.held.add(s)
	return s
}

// roomBeside returns the largest slab that the budget allows beside f.
func (q *queue) roomBeside(f footprint) int {
	return q.maxBytes - f.bytes - headerSize*max(0, f.slabs+1-freeHeaders)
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
