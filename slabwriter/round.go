package slabwriter

import (
	"errors"
	"os"
)

// A round answers the flushes that the output has reached, with one call each of
// the destination's Flush, Sync and Close for them all. It goes through these
// stages in order, one step each, and skips the calls that nobody asked for.
type stage uint8

const (
	noRound stage = iota
	flushing
	syncing
	closing
	answering
)

type round struct {
	stage       stage
	sync, close bool

	// failure is set when the round leaves a failing destination for the next one,
	// without having reached the flushes.
	failure                     error
	flushErr, syncErr, closeErr error
}

// reached reports whether there is an r, and output has passed its records.
func (o *output) reached(r *waiter) bool {
	q := &o.w.queue
	return r != nil && (q.head == nil || !r.upTo.after(q.front()))
}

// startRound takes a step towards a round.
func (o *output) startRound() {
	w := o.w
	if wait, ok := o.waitForOpening(w.flushes.head); ok {
		o.sleep(wait)
		return
	}
	// Leftovers get one try, however many more appear meanwhile.
	noticeIsDue := o.owesNotice() && (!o.health.doubtsCollector() || w.closed.Load())
	if !w.flushes.head.triedLeftovers && (len(o.torn) > 0 || noticeIsDue) {
		if o.startBatchWithoutRecords() {
			for r := w.flushes.head; o.reached(r); r = r.behind {
				r.triedLeftovers = true
			}
		}
		return
	}
	o.round = round{stage: flushing}
	for r := w.flushes.head; o.reached(r); r = r.behind {
		if r.op == reopen && o.source != nil && o.source.isOpening() {
			break
		}
		r.serving = true
		o.round.sync = o.round.sync || r.op.syncs()
		if o.round.close = r.op.leaves(); o.round.close {
			break // those behind it are for the next destination
		}
	}
}

// startLeavingFailedDestination starts a round for a SetDestination whose
// records have had their last try here.
func (o *output) startLeavingFailedDestination() {
	o.w.pendingSwitch().serving = true
	o.round = round{stage: flushing, close: true, failure: o.health.cause}
}

func (o *output) continueRound() {
	rd, dst := &o.round, o.dst
	stage := rd.stage
	rd.stage++
	switch {
	case stage == answering:
		o.answer()
	case dst == nil:
	case stage == flushing && dst.buffered && !dst.broken:
		o.call(dst.flush, func(err error) {
			rd.flushErr, dst.broken = err, dst.broken || err != nil && o.source != nil
			o.noteProgress(err)
		})
	case stage == syncing && rd.sync:
		o.call(dst.sync, func(err error) {
			rd.syncErr = err
			o.noteProgress(err)
		})
	case stage == closing && rd.close && o.source != nil:
		o.closeDestination(func(err error) { rd.closeErr = err })
	}
}

func (o *output) noteProgress(err error) {
	if err == nil {
		o.w.progress()
	}
}

// answer ends the round, and finishes the waiters that it was for.
func (o *output) answer() {
	w, rd := o.w, o.round
	o.round = round{}
	if rd.failure != nil {
		o.answerAfterFailure(rd)
		return
	}
	// A Sync vouches for destinations that were left since the last one, too.
	syncErr := join(join(rd.flushErr, rd.syncErr), w.unsynced)
	for r := w.flushes.head; r != nil && r.serving; r = w.flushes.head {
		switch r.op {
		case flush, urgentFlush:
			w.report(r, rd.flushErr)
		case unattendedFlush:
			r.leave()
			if rd.flushErr != nil {
				w.lose(rd.flushErr)
			}
		case flushAndSync:
			w.unsynced = nil
			w.report(r, syncErr)
		case reopen:
			w.deferToNextSync(join(join(rd.flushErr, rd.syncErr), rd.closeErr))
			r.leave()
			if o.source == nil {
				r.finish(errNotOwned)
			} else {
				w.reopens.push(r)
			}
		case switchDestination:
			w.deferToNextSync(rd.syncErr)
			w.report(r, join(rd.flushErr, rd.closeErr))
			w.switchOutput(r.next)
		case closeWriter, shutDown:
			w.stop(join(syncErr, rd.closeErr))
		}
	}
}

// answerAfterFailure switches, and leaves the other flushes to the new output.
func (o *output) answerAfterFailure(rd round) {
	w := o.w
	switcher := w.pendingSwitch()
	if switcher == nil || !switcher.serving {
		return // its caller has given up, and has switched by itself
	}
	for r := w.flushes.head; r != switcher; r = r.behind {
		if r.err = join(r.err, rd.flushErr); r.op == flushAndSync {
			r.err = join(r.err, rd.failure) // some of its records were never synced
		}
	}
	w.report(switcher, join(rd.failure, rd.flushErr))
	w.switchOutput(switcher.next)
}

// deferToNextSync keeps an error from a destination that is being left. If the
// program has closed that one already, there was nothing to sync.
func (w *Writer) deferToNextSync(err error) {
	if err != nil && w.unsynced == nil && !errors.Is(err, os.ErrClosed) {
		w.unsynced = err
	}
}
