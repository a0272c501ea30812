package slabwriter

// Flush waits until every record accepted before it is written or has failed,
// and then calls the destination's own Flush, if it has one. It does not wait
// for later records.
//
// If records have been lost to a failure of the destination since the last
// Flush or Sync, the error wraps its cause. After StallTimeout without
// progress it is [ErrStalled], and the records stay queued. They also stay when
// it returns the cause of an outage; see [Open]. Once the Writer is closed,
// Flush returns nil.
func (w *Writer) Flush() error { return w.flush(flush) }

// Sync is [Writer.Flush], then the destination's own Sync, if it has one. That
// a pipe or a terminal cannot sync is no error. Concurrent Syncs share a call.
func (w *Writer) Sync() error { return w.flush(flushAndSync) }

func (w *Writer) flush(op operation) error {
	defer w.hooks.catchUp(nil, hookGrace)
	w.lock()
	defer w.unlock()
	if w.out == nil {
		return nil
	}
	r := w.newWaiter(op, nil)
	defer w.recycle(r)
	w.requestFlush(r)
	if !w.await(r, &w.stall, nil) {
		return w.stalled(r)
	}
	return r.result()
}

// requestFlush asks output to finish r after the records accepted so far.
func (w *Writer) requestFlush(r *waiter) {
	r.record, r.upTo, r.lost = nil, w.queue.back(), w.lost
	w.flushes.push(r)
	if h := &w.out.health; h.isDown() && r.op.endsAtOutage() {
		w.report(r, h.cause)
	}
}

// report finishes a flush, and forgets the loss that it returns. An Urgent write
// leaves the loss for the next flush too, because loggers tend to ignore its result.
func (w *Writer) report(r *waiter, err error) {
	if r.op != urgentFlush && r.op != unattendedFlush {
		w.lost = nil
	}
	r.finish(err)
}

// stalled returns ErrStalled, with what is known of the reason.
func (w *Writer) stalled(r *waiter) error {
	return join(join(r.result(), w.out.health.cause), ErrStalled)
}

// releaseWaiters ends every wait on a destination that is down.
func (w *Writer) releaseWaiters(cause error) {
	for s, next := w.queue.head, (*slab)(nil); s != nil; s = next {
		if next = s.next; s.lender != nil && !w.out.isReading(s) {
			w.failSlab(s, cause)
		}
	}
	w.admit()
	for r, next := w.flushes.head, (*waiter)(nil); r != nil; r = next {
		if next = r.behind; r.op.endsAtOutage() {
			w.report(r, cause)
		}
	}
}
