package slabwriter

// Flush waits until every record accepted before it is written or has failed,
// and then calls the destination's own Flush, if it has one. It does not wait
// for later records.
//
// If records have been lost to a failure of the destination since the last
// Flush or Sync, the error wraps its cause. After StallTimeout without
// progress it is [ErrStalled], and the records stay queued. Once the Writer is
// closed, Flush returns nil.
func (w *Writer) Flush() error { return w.flush(flush) }

// Sync is [Writer.Flush], then the destination's own Sync, if it has one. That
// a pipe or a terminal cannot sync is no error. Concurrent Syncs share a call.
func (w *Writer) Sync() error { return w.flush(flushAndSync) }

func (w *Writer) flush(op operation) error {
	defer w.hooks.catchUp(nil)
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
	return r.err
}

// requestFlush asks output to finish r after the records accepted so far.
func (w *Writer) requestFlush(r *waiter) {
	r.record, r.upTo = nil, w.queue.back()
	if w.lost != nil {
		r.err = w.lost
	}
	w.flushes.push(r)
}

// stalled returns ErrStalled, with what is known of the reason.
func (w *Writer) stalled(r *waiter) error {
	return join(join(r.err, w.out.health.cause), ErrStalled)
}
