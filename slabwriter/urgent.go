package slabwriter

import "io"

// Urgent returns a writer for records that must not be shed or left in memory.
// Each of its writes is a Write and a [Writer.Flush]. It waits for room in
// every mode, and follows all earlier records even with Unordered.
//
// A write that stalls before it finds room is dropped, and returns 0 and
// [ErrStalled]. One that stalls later returns len(p) and ErrStalled, and its
// record stays queued. A record longer than MaxBytes is dropped, with
// [ErrTooLarge].
func (w *Writer) Urgent() io.Writer { return &w.urgent }

type urgent struct{ w *Writer }

func (u *urgent) Write(p []byte) (int, error) {
	n, err := u.w.writeUrgent(p)
	u.w.hooks.catchUp(nil)
	return n, err
}

func (w *Writer) writeUrgent(p []byte) (int, error) {
	w.lock()
	defer w.unlock()
	if w.closed.Load() {
		return 0, ErrClosed
	}
	if len(p) > w.cfg.MaxBytes {
		w.drop()
		return 0, ErrTooLarge
	}
	r := w.newWaiter(flush, p)
	defer w.recycle(r)
	if len(p) == 0 || w.tryAdd(p, w.queue.lastLane()) {
		w.requestFlush(r)
	} else {
		w.blocked.push(r)
	}
	finished := w.await(r, &w.stall, nil)
	switch accepted := r.record == nil; {
	case accepted && finished:
		return len(p), r.err
	case accepted:
		return len(p), w.stalled(r)
	case finished:
		return 0, r.err
	}
	w.drop()
	w.admit()
	return 0, w.stalled(r)
}
