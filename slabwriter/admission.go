package slabwriter

import (
	"cmp"

	"github.com/percore/percore/internal/spin"
)

// Admission decides what happens to a record that did not fit its lane's open
// slab. It gets a new slab if there is room. Otherwise it is shed, or its Write
// waits in line.
//
// Invariants:
//
//   - A newcomer gets no new slab while its line has waiters, or short records
//     would starve a long one. It may still join a slab that is open.
//   - Whoever makes room calls admit, which copies in the records of those who
//     wait. Waking them to do it would let newcomers take the room first.
//   - If a part of MaxBytes is kept for Urgent records, they have a line of their
//     own, which is served first.
//   - While the destination is down, admit leaves nobody in line.

// accept queues a record or sheds it, as the settings say.
func (w *Writer) accept(p []byte, lane int) error {
	switch {
	case w.closed.Load():
		return ErrClosed
	case len(p) == 0:
		return nil
	case len(p) > w.queue.longestRecord(false):
		return w.acceptOversize(p)
	case w.tryAdd(p, lane, false):
		return nil
	case w.cfg.DropWhenFull || w.cfg.BlockTimeout > 0 && (w.block.ranOut || w.out.health.isDown()):
		w.drop()
		w.startShedding(len(p))
		return nil
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.enterLine(r)
	if !w.await(r, &w.block, nil) {
		w.drop()
		w.admit()
	}
	return r.err
}

func (w *Writer) acceptOversize(p []byte) error {
	if w.cfg.sheds() || w.queue.journal != nil {
		w.drop()
		return ErrTooLarge
	}
	if h := &w.out.health; h.isDown() {
		w.countFailed(w.queue.back(), 1, h.cause)
		return nil
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.queue.lend(r)
	w.await(r, &forever, nil)
	r.slab.buf = nil
	return r.err
}

// line returns where a record waits for room.
func (w *Writer) line(urgent bool) *waitList {
	if urgent && w.queue.reserve > 0 {
		return &w.blockedUrgent
	}
	return &w.blocked
}

func (w *Writer) nextBlocked() *waiter { return cmp.Or(w.blockedUrgent.head, w.blocked.head) }

func (w *Writer) enterLine(r *waiter) {
	w.line(r.op != write).push(r)
	if w.out.health.isDown() {
		w.admit()
	}
}

// tryAdd queues a newcomer's record if there is room that nobody waits for.
func (w *Writer) tryAdd(p []byte, lane int, urgent bool) bool {
	w.shedding.stop()
	if w.blockedUrgent.head != nil || w.line(urgent).head != nil {
		return w.queue.append(p, lane, urgent)
	}
	return w.queue.add(p, lane, urgent)
}

// admit queues the records of those in line, in order, while there is room.
func (w *Writer) admit() {
	for r := w.nextBlocked(); r != nil; r = w.nextBlocked() {
		w.shedding.stop()
		switch {
		case w.queue.add(r.record, w.queue.lastLane(), r.op != write):
			if r.op == write {
				r.finish(nil)
			} else {
				r.leave()
				w.requestFlush(r)
			}
		case w.out.health.isDown():
			w.makeRoomOrTurnAway(r)
		default:
			return
		}
	}
}

// makeRoomOrTurnAway is for a destination that is down. It either fails the oldest
// slab, so that admit can try r again, or finishes r without queueing its record.
func (w *Writer) makeRoomOrTurnAway(r *waiter) {
	cause := w.out.health.cause
	switch {
	case w.closed.Load():
		r.finish(ErrClosed)
	case r.op == write && w.cfg.sheds():
		w.drop()
		r.finish(nil)
	case r.op != write && w.cfg.UrgentTimeout != 0 && w.cfg.sheds():
		w.drop()
		r.finish(join(cause, ErrStalled))
	case w.failOldest(cause):
	case r.op == write:
		w.countFailed(w.queue.back(), 1, cause)
		r.finish(nil)
	default:
		w.countFailed(w.queue.back(), 1, cause)
		r.finish(cause)
	}
}

// failOldest gives up on the oldest slab that nobody is reading or writing, and
// reports whether there was one.
func (w *Writer) failOldest(cause error) bool {
	for s := w.queue.head; s != nil; s = s.next {
		if w.queue.seal(s); !w.out.isReading(s) && spin.Until(spin.ForCommit, s.complete) {
			w.failSlab(s, cause)
			return true
		}
	}
	return false
}

func (w *Writer) drop() { w.countDropped(1) }

func (w *Writer) countDropped(records uint64) {
	w.stats.Dropped += records
	if w.cfg.DropNotice != nil {
		w.gaps.add(w.queue.back(), records)
	}
}
