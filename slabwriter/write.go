package slabwriter

import (
	"runtime"
	"unsafe"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/spin"
)

// Write queues p as one record, and does not keep p. An empty p is no record.
//
// When memory is full, Write waits its turn for room, unless DropWhenFull or
// BlockTimeout makes it shed the record. A shed record is counted, and Write
// still returns len(p) and nil: loggers answer an error by writing to standard
// error, which may be what is stuck. For the same reason a failure of the
// destination is reported by Flush and OnError, never by Write.
//
// A record longer than MaxBytes goes to the destination straight from p, in
// its turn, and Write returns when that call does. With DropWhenFull,
// BlockTimeout or a Journal it is dropped instead, with [ErrTooLarge]. With
// UrgentTimeout, that limit is lower by the eighth kept for Urgent records.
func (w *Writer) Write(p []byte) (int, error) {
	if uint(len(p)-1) >= w.maxLockFree || w.closed.Load() {
		if w.queue.journal != nil {
			return w.writeFrame(p)
		}
		return w.writeSlow(p, 0)
	}
	// The pin lets this goroutine use its processor's commit counter alone. It also
	// prevents preemption in mid-record, which would hold up the whole slab.
	id := proc.Pin()
	s := w.queue.lanes[id&(len(w.queue.lanes)-1)].Load()
	if s == nil {
		proc.Unpin(id)
		return w.writeSlow(p, id)
	}
	size := extentOf(p)
	end := s.reserve(size)
	if !s.holdsWith(startSize, end) {
		s.endAt(end - size)
		proc.Unpin(id)
		return w.writeSlow(p, id)
	}
	s.fill(end-size, p)
	if s.commitQuickly(id, size, end) {
		proc.Unpin(id)
	} else {
		commitAndUnpin(s, id, size, end)
	}
	if w.behind.Load() {
		w.shedding.yield(id)
	}
	return len(p), nil
}

// commitAndUnpin is the slower kind of commit, which can tell whether the record
// overlapped another, and backs off if they keep doing so. Once it has committed, s may
// be reused, so it touches only the cursor and the score, as hints.
func commitAndUnpin(s *slab, id int, size, end extent) {
	counter := s.counter(id)
	counter.shared.Add(uint64(size))
	crowded := counter.crowded(s.cursor.Load() != uint64(end))
	proc.Unpin(id)
	if crowded {
		spin.For(spin.BackOff)
		counter.judgePause(extent(s.cursor.Load()).records() - end.records())
	}
}

// WriteString is Write for a string, without a conversion's copy.
func (w *Writer) WriteString(s string) (int, error) {
	return w.Write(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// writeSlow is for every record that the fast path on processor id did not take.
func (w *Writer) writeSlow(p []byte, id int) (int, error) {
	if uint(len(p)-1) < uint(w.longestRecord) && w.shedding.shed(id, len(p)) {
		w.shedding.yield(id)
		return len(p), nil
	}
	lane := id & (len(w.queue.lanes) - 1)
	if w.appendOrLock(p, lane) {
		return len(p), nil
	}
	if j := w.queue.journal; j != nil && w.out != nil {
		j.allowProducer(id)
	}
	opened := w.queue.opened
	err := w.accept(p, lane)
	yield := w.queue.opened != opened && w.outputMayLackProcessor()
	w.noteBacklog()
	w.unlock()
	if err != nil {
		return 0, err
	}
	if yield {
		runtime.Gosched()
	}
	return len(p), nil
}

// appendOrLock takes the mutex and reports false, unless the record gets into a slab
// while it waits. When a slab fills up, all its producers come here at once. One opens
// the next slab, and the others would only queue for the mutex to find that out.
func (w *Writer) appendOrLock(p []byte, lane int) (appended bool) {
	if w.mu.TryLock() {
		return false
	}
	// As in Write, a Close that begins after this check waits for the record's slab.
	needsNoLock := uint(len(p)-1) < w.maxLockFree && !w.closed.Load()
	if !spin.Until(spin.ForLock, func() bool {
		if s := w.queue.lanes[lane].Load(); needsNoLock && s != nil && s.hasRoomFor(p) {
			id := proc.Pin()
			appended = s.append(p)
			proc.Unpin(id)
		}
		return appended || w.mu.TryLock()
	}) {
		w.mu.Lock()
	}
	return appended
}

// outputMayLackProcessor tells a producer that has opened a slab whether to give
// the output goroutine a turn. When producers occupy every processor, that is all
// it waits for, and the queue would fill although the destination keeps up.
func (w *Writer) outputMayLackProcessor() bool {
	q := &w.queue
	if w.out != nil && w.out.phase == working && q.sealed > len(q.lanes) {
		return true // it was woken a whole slab ago, and has not made its call
	}
	// One that has returned from a system call, and lost its processor meanwhile,
	// looks the same as one that is still in there.
	return q.isHalfFull()
}
