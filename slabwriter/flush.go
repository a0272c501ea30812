package slabwriter

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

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

// Close refuses new records, and then does a [Writer.Sync] that includes the
// Writes already waiting for room. It leaves the destination open.
//
// If Close gives up with [ErrStalled], the Writes that wait for room return
// [ErrClosed], all undelivered records count as failed, and the destination
// gets no new call.
//
// A repeated Close waits for the first, within its own StallTimeout, and
// returns nil.
func (w *Writer) Close() error { return w.shutdown(context.Background(), &w.stall) }

// Shutdown is [Writer.Close], limited by ctx instead of StallTimeout. If ctx
// ends first, it returns ctx's error.
func (w *Writer) Shutdown(ctx context.Context) error { return w.shutdown(ctx, &forever) }

func (w *Writer) shutdown(ctx context.Context, p *patience) error {
	cancel := ctx.Done()
	first, finished, err := w.drain(p, cancel)
	w.hooks.catchUp(cancel)
	switch {
	case !finished && ctx.Err() != nil:
		return ctx.Err()
	case first:
		return err
	}
	return nil
}

// drain closes the Writer and waits for it to stop. If the first caller gives
// up, that stops it.
func (w *Writer) drain(p *patience, cancel <-chan struct{}) (first, finished bool, err error) {
	w.lock()
	defer w.unlock()
	if w.out == nil {
		return false, true, nil
	}
	first = !w.closed.Swap(true)
	r := w.newWaiter(syncAndStop, nil)
	defer w.recycle(r)
	w.requestFlush(r)
	r.upTo = position{slab: math.MaxUint64} // blocked Writes are still to come
	if w.await(r, p, cancel) {
		return first, true, r.err
	}
	err = w.stalled(r)
	if first {
		w.stop(ErrStalled)
	}
	return first, false, err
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
	return join(join(r.err, w.out.failure), ErrStalled)
}

// switchOutput sends what is still queued to dst, with no waits used up.
func (w *Writer) switchOutput(dst destination) {
	w.progress()
	for r := w.blocked.head; r != nil; r = r.behind {
		r.inherited = r.op == write // progress restarts the other waits
	}
	if o := w.out; !o.calling && o.dst.is(dst) {
		o.failingSince = time.Time{}
		return // it may be in the middle of a record
	}
	w.out.retire(nil)
	w.startOutput(dst)
}

// stop ends the output and every wait. Flushes get err.
func (w *Writer) stop(err error) {
	for w.blocked.head != nil {
		w.blocked.head.finish(ErrClosed)
	}
	w.out.retire(ErrStalled)
	w.out, w.queue.free = nil, nil
	for s := w.queue.head; s != nil; s = s.next {
		w.queue.seal(s)
		if s.lender != nil {
			s.lender.finish(ErrClosed)
		}
	}
	for r := w.flushes.head; r != nil; r = w.flushes.head {
		if r.op == flushAndSwitch {
			r.finish(ErrClosed)
		} else {
			r.finish(err)
		}
	}
}

// join is errors.Join that leaves a lone error as it is, and repeats nothing.
func join(a, b error) error {
	if a == nil {
		return b
	}
	if b == nil || errors.Is(a, b) {
		return a
	}
	return errors.Join(a, b)
}
