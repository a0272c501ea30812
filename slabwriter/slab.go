package slabwriter

import (
	"encoding/binary"
	"sort"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

// Producers share a slab in three steps, none of which waits or retries:
//
//  1. Reserve: add the record's extent to the cursor. The old value is the
//     record's place, so the order of these additions is the order of output.
//  2. Copy the record there.
//  3. Commit: add the same extent to one of the slab's counters; see commit.go.
//
// No reservation is taken back, so after one has overflowed the slab all later
// ones do. Sealing overflows it on purpose. Whoever overflows it first publishes
// the cursor's last good value as final, and the slab is complete when the commits
// add up to that.
// Only a complete slab is read or reused, so a producer that stops between two
// steps delays the output and cannot harm it.
//
// A late producer, one that stops before step 1, may wake with a slab that has since
// been written out. If that slab is free, its cursor is still overflowed. If it has
// been opened again, it is a right place for a new record. So there is no ABA.
//
// Records fill the buffer from the front, and their start offsets from the back.
// The first record's is always 0, and is not stored:
//
//	| record 0 | record 1 | record 2 |    free    | start 2 | start 1 |
const (
	startSize = 4

	recordShift        = 40
	overflowed  extent = 1 << (recordShift - 1)

	// A Write adds to an overflowed cursor once, and then finds another slab or takes
	// the mutex, under which this one is withdrawn. With these limits it would take
	// millions of goroutines between those two points to wrap the cursor.
	maxSharedSlab     = 16 << 20
	maxLockFreeRecord = 64 << 10

	// A slab has at most one commit counter for this many bytes.
	bytesPerCounter = 32 << 10
)

// An extent is a number of records and their total length, packed so that one
// addition advances both.
type extent uint64

func extentOf(record []byte) extent { return 1<<recordShift | extent(len(record)) }

func (e extent) records() int  { return int(e >> recordShift) }
func (e extent) bytes() uint64 { return uint64(e & (1<<recordShift - 1)) }

type slab struct {
	// These never change, because a late producer may read them. The exception is
	// the buf of a borrowed slab, which is never in a lane.
	buf      []byte
	capacity uint64          // for records and their overhead
	overhead uint64          // of each record
	frames   *frames         // nil unless the slab is in a journal
	commits  []commitCounter // a power of two of them; processors may share one

	// lane is set under Writer.mu before the cursor is reset. So a producer may read
	// it between its reservation and its commit, when the slab cannot be reused.
	lane int

	final atomic.Uint64 // an extent; 0 until the cursor overflows

	// Guarded by Writer.mu.
	span      span
	memory    []byte // buf, with some room for notices in front
	next      *slab
	number    uint64 // counts up along the queue
	openedAt  time.Time
	sealed    bool
	settled   int     // records counted as written or failed
	borrowed  bool    // buf is one record in its caller's memory
	lender    *waiter // that caller
	forUrgent bool    // it uses the room kept for Urgent records, so it is in no lane

	_      proc.Pad
	cursor atomic.Uint64 // an extent; the one word that all producers write
	_      proc.Pad
}

// newSlab returns a slab that keeps the first bytes of memory free of records.
func newSlab(memory []byte, front, counters int) *slab {
	return &slab{
		memory:   memory,
		buf:      memory[front:],
		capacity: uint64(min(len(memory)-front, maxSharedSlab)) + startSize, // the first has no start
		overhead: startSize,
		commits:  make([]commitCounter, powerOfTwoFor(counters, len(memory)/bytesPerCounter)),
	}
}

// borrow makes s a complete slab that is the lender's record itself.
func (s *slab) borrow(lender *waiter) {
	s.buf, s.borrowed, s.lender = lender.record, true, lender
	s.reset(extentOf(lender.record), false)
}

// open starts a new use of a free slab, with its first record.
func (s *slab) open(first []byte, lane int) {
	s.lane = lane
	if s.frames != nil {
		s.frames.open(first)
	} else {
		copy(s.buf, first)
	}
	s.reset(extentOf(first), s.holds(extentOf(first)))
}

// reset leaves s with its first records committed and, unless shared, closed to more.
// It stores the cursor last: a late producer may reserve right after that.
func (s *slab) reset(first extent, shared bool) {
	for i := range s.commits {
		s.commits[i].own.Store(0)
		s.commits[i].shared.Store(0)
	}
	s.commits[0].shared.Store(uint64(first))
	if shared {
		s.final.Store(0)
		s.cursor.Store(uint64(first))
	} else {
		s.final.Store(uint64(first))
		s.cursor.Store(uint64(overflowed))
	}
}

func (s *slab) holds(e extent) bool { return s.holdsWith(s.overhead, e) }

// hasRoomFor looks without reserving, so it leaves the slab open for shorter records.
func (s *slab) hasRoomFor(record []byte) bool {
	return s.holds(extent(s.cursor.Load()) + extentOf(record))
}

// holdsWith spares a caller that knows the overhead a load and a multiplication.
func (s *slab) holdsWith(overhead uint64, e extent) bool {
	return e.bytes()+overhead*uint64(e.records()) <= s.capacity
}

// append adds a record, unless that overflows the slab. Writer.Write has the
// same steps inline, which is worth a twentieth of its time.
func (s *slab) append(record []byte) bool {
	size := extentOf(record)
	end := s.reserve(size)
	if !s.holds(end) {
		s.endAt(end - size)
		return false
	}
	if f := s.frames; f != nil {
		f.fill(end-size, record, f.journal.file.Checksum(record))
	} else {
		s.fill(end-size, record)
	}
	s.commits[0].shared.Add(uint64(size))
	return true
}

func (s *slab) reserve(size extent) (end extent) { return extent(s.cursor.Add(uint64(size))) }

func (s *slab) counter(id int) *commitCounter { return &s.commits[id&(len(s.commits)-1)] }

// fill spells out both slices' ends, so that the compiler knows their lengths.
func (s *slab) fill(at extent, record []byte) {
	buf, start := s.buf, int(at.bytes())
	entry := len(buf) - startSize*at.records()
	binary.LittleEndian.PutUint32(buf[entry:entry+startSize:entry+startSize], uint32(start))
	copy(buf[start:start+len(record)], record)
}

// endAt publishes the value from which the caller overflowed the cursor, unless
// it had overflowed already.
func (s *slab) endAt(at extent) {
	if s.holds(at) {
		s.final.Store(uint64(at))
	}
}

// overflow makes every later reservation fail.
func (s *slab) overflow() { s.endAt(extent(s.cursor.Swap(uint64(overflowed)))) }

// reserved returns a count that covers every record reserved so far.
func (s *slab) reserved() int {
	if at := extent(s.cursor.Load()); s.holds(at) {
		return at.records()
	}
	if final := extent(s.final.Load()); final != 0 {
		return final.records()
	}
	return len(s.buf) // final is about to be published
}

func (s *slab) committed() (sum extent) {
	for i := range s.commits {
		sum += extent(s.commits[i].own.Load() + s.commits[i].shared.Load())
	}
	return sum
}

// complete reports whether the slab's records are final and safe to read: its
// loads pair with the addition that is each commit.
func (s *slab) complete() bool { return s.committed() == extent(s.final.Load()) }

// The methods below are for a complete slab.

func (s *slab) records() int { return extent(s.final.Load()).records() }

// start returns the offset of record i, or the end for one past the last.
func (s *slab) start(i int) int {
	if i == 0 {
		return 0
	}
	if final := extent(s.final.Load()); i == final.records() {
		return int(final.bytes())
	}
	if s.frames != nil {
		return s.frames.start(i)
	}
	return int(binary.LittleEndian.Uint32(s.buf[len(s.buf)-startSize*i:]))
}

// size returns the length of the records from one index up to another.
func (s *slab) size(from, end int) int { return s.start(end) - s.start(from) }

// appendRecords appends those records to dst.
func (s *slab) appendRecords(dst []byte, from, end int) []byte {
	if s.frames == nil {
		return append(dst, s.bytes(from, end)...)
	}
	for record := range s.frames.journal.file.Records(s.run(from, end)) {
		dst = append(dst, record...)
	}
	return dst
}

// bytes returns those records where they lie, in a slab that is in no journal.
func (s *slab) bytes(from, end int) []byte { return s.buf[s.start(from):s.start(end):s.start(end)] }

// roomBefore returns how much of the slab's memory is free to write in front of
// record i, if the records before it are settled.
func (s *slab) roomBefore(i int) int {
	if s.borrowed || s.frames != nil || s.span.chunk.forfeited {
		return 0
	}
	return len(s.memory) - len(s.buf) + s.start(i)
}

// wholeRecords returns how many records lie entirely before offset.
func (s *slab) wholeRecords(offset int) int {
	n := s.records()
	if offset >= s.start(n) {
		return n
	}
	return sort.Search(n, func(i int) bool { return s.start(i+1) > offset })
}
