package slabwriter

import (
	"context"
	"math"
)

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
