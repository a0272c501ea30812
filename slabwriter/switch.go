package slabwriter

import "io"

// SetDestination flushes to the present destination, and sends all further
// records to dst. It switches whatever the error, which is about the old
// destination, unless the Writer is closed or dst is nil.
//
// The old destination gets no new call afterwards, and may be closed. If it
// stalls, the call that hangs there is abandoned: its records count as failed,
// and those behind it go to dst. Do not switch back while that call hangs. A
// record that the old destination left cut is never finished there.
func (w *Writer) SetDestination(dst io.Writer) error {
	if dst == nil {
		return errNilDestination
	}
	next := newDestination(dst, w.cfg.MaxWrite)
	defer w.hooks.catchUp(nil)
	w.lock()
	defer w.unlock()
	if w.closed.Load() {
		return ErrClosed
	}
	r := w.newWaiter(flushAndSwitch, nil)
	defer w.recycle(r)
	r.next = next
	w.requestFlush(r)
	if w.await(r, &w.stall, nil) {
		return r.err
	}
	err := w.stalled(r)
	w.switchOutput(next)
	w.lost = nil
	return err
}

// switchOutput sends what is still queued to dst, with no waits used up.
func (w *Writer) switchOutput(dst destination) {
	w.progress()
	for r := w.blocked.head; r != nil; r = r.behind {
		r.inherited = r.op == write // progress restarts the other waits
	}
	if o := w.out; o.phase != calling && o.dst.is(dst) {
		o.health.renew()
		return // it may be in the middle of a record
	}
	w.out.retire(nil)
	w.startOutput(dst)
}
