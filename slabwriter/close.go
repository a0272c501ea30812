package slabwriter

import (
	"cmp"
	"context"
	"math"
)

// Close refuses new records, and then does a [Writer.Sync] that includes the
// Writes already waiting for room. It closes the destination if the Writer owns
// it, and otherwise leaves it open.
//
// Close gives up with [ErrStalled], or with the cause of an outage that is a
// second old and outlasts one more try; see [Open]. Then the Writes that wait for
// room return [ErrClosed], all undelivered records count as failed, and the
// destination gets no new records. With a Journal, the records that fail during
// Close stay there for its next user, and it is free when Close returns.
//
// A repeated Close waits for the first, within its own StallTimeout, and
// returns nil.
func (w *Writer) Close() error { return w.shutdown(context.Background(), closeWriter, &w.stall) }

// Shutdown is [Writer.Close], limited by ctx instead of StallTimeout or the age
// of an outage. If ctx ends first, it returns ctx's error.
func (w *Writer) Shutdown(ctx context.Context) error { return w.shutdown(ctx, shutDown, &forever) }

func (w *Writer) shutdown(ctx context.Context, op operation, limit *waitLimit) error {
	cancel := ctx.Done()
	first, finished, err := w.drain(op, limit, cancel)
	w.hooks.catchUp(cancel, hookGrace)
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
func (w *Writer) drain(op operation, limit *waitLimit, cancel <-chan struct{}) (first, finished bool, err error) {
	w.lock()
	defer w.unlock()
	if w.out == nil {
		return false, true, nil
	}
	if first = !w.closed.Swap(true); !first {
		op = shutDown // only the first caller decides when to give up
	}
	w.shedding.stop()
	r := w.newWaiter(op, nil)
	defer w.recycle(r)
	w.requestFlush(r)
	r.upTo = position{slab: math.MaxUint64} // wait for an empty queue, so that blocked Writes are included
	if op == closeWriter && w.out.health.isDown() {
		w.out.allowLastTry()
	}
	if w.await(r, limit, cancel) {
		return first, true, r.result()
	}
	err = w.stalled(r)
	if first {
		w.stop(ErrStalled)
	}
	return first, false, err
}

func (w *Writer) closeIsWaiting() bool { return w.closed.Load() && w.flushes.find(closeWriter) != nil }

// stop ends the output and every wait. Flushes get err, and a batch that is between
// two tries fails with it.
func (w *Writer) stop(err error) {
	w.blockedUrgent.finishAll(ErrClosed)
	w.blocked.finishAll(ErrClosed)
	w.reopens.finishAll(ErrClosed)
	w.out.retire(cmp.Or(err, ErrStalled))
	w.out, w.queue.memory.free = nil, nil
	for s := w.queue.head; s != nil; s = s.next {
		w.queue.seal(s)
		if s.lender != nil {
			s.lender.finish(ErrClosed)
		}
	}
	if w.queue.journal != nil {
		w.closeJournal()
	}
	for r := w.flushes.head; r != nil; r = w.flushes.head {
		if r.op == switchDestination || r.op == reopen {
			r.finish(ErrClosed)
		} else {
			r.finish(err)
		}
	}
}
