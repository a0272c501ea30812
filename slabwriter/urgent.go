package slabwriter

import (
	"io"
	"time"
)

// With UrgentTimeout set, this share of MaxBytes is kept for Urgent records.
const urgentShare = 8

// Urgent returns a writer for records that must not be shed or left in memory.
// Each of its writes is a Write and a [Writer.Flush]. It waits for room in
// every mode, and follows all earlier records even with Unordered. It may return
// the error for lost records, but the next Flush, Sync or Close returns it too.
//
// StallTimeout and UrgentTimeout limit the wait. A write that gives up before it
// finds room is dropped, and returns 0 and [ErrStalled]. One that gives up later
// returns len(p) and ErrStalled, and its record stays queued. A record longer
// than MaxBytes is dropped, with [ErrTooLarge].
func (w *Writer) Urgent() io.Writer { return &w.urgent }

type urgent struct{ w *Writer }

func (u *urgent) Write(p []byte) (int, error) {
	w := u.w
	var deadline time.Time
	if w.cfg.UrgentTimeout != 0 {
		deadline = time.Now().Add(w.cfg.UrgentTimeout)
	}
	n, err := w.writeUrgent(p, deadline)
	if deadline.IsZero() {
		w.hooks.catchUp(nil, hookGrace)
	} else {
		w.hooks.catchUp(nil, time.Until(deadline))
	}
	return n, err
}

func (w *Writer) writeUrgent(p []byte, deadline time.Time) (int, error) {
	w.lock()
	defer w.unlock()
	switch {
	case w.closed.Load():
		return 0, ErrClosed
	case len(p) > w.queue.longestRecord(true):
		w.drop()
		return 0, ErrTooLarge
	}
	r := w.newWaiter(urgentFlush, p)
	defer w.recycle(r)
	r.deadline = deadline
	if len(p) == 0 || w.tryAdd(p, w.queue.lastLane(), true) {
		w.requestFlush(r)
	} else {
		w.enterLine(r)
	}
	if w.cfg.UrgentTimeout < 0 && r.record == nil {
		w.leaveFlushUnattended(r)
		return len(p), nil
	}
	finished := r.finished || !w.urgentIsLate() && w.await(r, &w.stall, nil)
	accepted := r.record == nil
	switch {
	case finished && accepted:
		return len(p), r.result()
	case finished:
		return 0, r.err
	case accepted:
		w.leaveFlushUnattended(r)
	default:
		r.leave()
		w.drop()
		w.admit()
	}
	if !deadline.IsZero() && !w.urgentIsLate() && !time.Now().Before(deadline) {
		w.urgentLate = w.queue.back()
	}
	if accepted {
		return len(p), w.stalled(r)
	}
	return 0, w.stalled(r)
}

// urgentIsLate reports whether Urgent writes give up at once: they never wait, or
// one has run out of time, and what was queued then still is.
func (w *Writer) urgentIsLate() bool {
	return w.cfg.UrgentTimeout < 0 || w.queue.head != nil && w.urgentLate.after(w.queue.front())
}

// leaveFlushUnattended withdraws r. If UrgentTimeout is set, a flush that nobody waits
// for takes its place, so that the record still goes out, and through the
// destination's buffer, as soon as it can.
func (w *Writer) leaveFlushUnattended(r *waiter) {
	r.leave()
	if w.cfg.UrgentTimeout != 0 {
		w.unattended.leave()
		w.unattended = waiter{op: unattendedFlush}
		w.requestFlush(&w.unattended)
	}
}
