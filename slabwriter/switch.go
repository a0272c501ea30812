package slabwriter

import "io"

// SetDestination flushes and syncs the present destination, and sends all
// further records to dst. It switches whatever the error, which is about the old
// destination, unless the Writer is closed or dst is nil. An error from the sync
// goes to the next Sync or Close. A destination that the Writer owns is closed,
// and it does not own dst.
//
// If the old destination is failing, it is tried once more, and then the queued
// records go to dst. If it stalls, the call that hangs there is abandoned: its
// records count as failed, and those behind it go to dst. Do not switch back
// while that call hangs. A record that the old destination left cut is never
// finished there.
//
// The old destination gets no new call afterwards, and may be closed. After
// [ErrStalled], though, a call that was just starting can still reach it.
func (w *Writer) SetDestination(dst io.Writer) error {
	if dst == nil {
		return errNilDestination
	}
	next := newDestination(dst)
	defer w.hooks.catchUp(nil, hookGrace)
	w.lock()
	defer w.unlock()
	if w.closed.Load() {
		return ErrClosed
	}
	r := w.newWaiter(switchDestination, nil)
	defer w.recycle(r)
	r.next = next
	w.requestFlush(r)
	w.out.allowLastTry()
	if w.await(r, &w.stall, nil) {
		return r.result()
	}
	err := w.stalled(r)
	w.switchOutput(next)
	w.lost = nil
	return err
}

// pendingSwitch returns the first SetDestination that is waiting, or nil.
func (w *Writer) pendingSwitch() *waiter { return w.flushes.find(switchDestination) }

// switchOutput sends what is still queued to dst. Timeouts that ran out on the old
// destination do not count against it.
func (w *Writer) switchOutput(dst *destination) {
	w.progress()
	w.urgentLate = position{}
	for r := w.blocked.head; r != nil; r = r.behind {
		r.predatesSwitch = r.op == write // progress restarts the other waits
	}
	if o := w.out; o.phase != calling && o.source == nil && o.dst.is(dst) {
		o.resetOutage()
		return // the same writer keeps its output, which may owe it the rest of a record
	}
	w.out.retire(nil)
	w.reopens.finishAll(errNotOwned)
	w.startOutput(dst, nil)
	w.admit()
}
