package slabwriter

import "os"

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
	sync, close bool // which calls are wanted
	reopen      bool // the close is for a Reopen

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

// startRound starts a round, unless an opening or leftovers have to come first.
func (o *output) startRound() {
	w := o.w
	if wait, ok := o.waitForOpening(w.flushes.head); ok {
		o.sleep(wait)
		return
	}
	// Leftovers are what is still owed when the records have gone: the rest of a
	// torn one, and notices. Each flush waits for one call of them, or it might wait
	// for as long as producers shed. Once the Writer is closed no more can appear,
	// so then they go on, and only a try that fails is counted.
	noticeIsDue := o.owesNotice() && (!o.health.doubtsCollector() || w.closed.Load())
	hasLeftovers := len(o.torn) > 0 || noticeIsDue
	isReady := func(r *waiter) bool { return !hasLeftovers || r.leftoverTries >= r.op.maxLeftoverTries() }
	if !isReady(w.flushes.head) {
		if o.startBatchWithoutRecords() && o.dst != nil && !w.closed.Load() {
			o.countLeftoverTry()
		}
		return
	}
	o.round = round{stage: flushing}
	for r := w.flushes.head; o.reached(r) && isReady(r); r = r.behind {
		if r.op == reopen && o.source != nil && o.source.isOpening() {
			break
		}
		r.inRound = true
		o.round.sync = o.round.sync || r.op.syncs()
		if r.op.leaves() {
			o.round.close, o.round.reopen = true, r.op == reopen
			break // those behind it are for the next destination
		}
	}
}

// countLeftoverTry counts a try for each flush that has been reached.
func (o *output) countLeftoverTry() {
	for r := o.w.flushes.head; o.reached(r); r = r.behind {
		r.leftoverTries++
	}
}

// startLeavingFailedDestination starts a round for a SetDestination whose
// records have had their last try here.
func (o *output) startLeavingFailedDestination() {
	o.w.pendingSwitch().inRound = true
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
			rd.flushErr = err
			o.noteProgress(err)
			if held := o.batch.held; err == nil && held > 0 {
				o.batch.held = 0
				o.countTaken(held) // or the next destination would get them too
			}
			if err != nil && o.source != nil {
				// It is replaced like any that fails, and its buffer goes with it.
				dst.broken = true
				o.noteFailure(err)
				o.w.lose(err)
			}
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
	if o.source != nil {
		// Keep the error in case whoever asked has given up. A file reports it only
		// once, and the program cannot sync an owned destination by itself.
		w.deferToNextSync(rd.syncErr)
	}
	if rd.reopen {
		w.deferToNextSync(rd.closeErr)
	}
	for r := w.flushes.head; r != nil && r.inRound; r = w.flushes.head {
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
	if switcher == nil || !switcher.inRound {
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

// deferToNextSync keeps an error for the next Sync or Close. If the program has
// closed the destination already, there was nothing to sync.
func (w *Writer) deferToNextSync(err error) {
	if err != nil && w.unsynced == nil && !onlySays(err, []error{os.ErrClosed}) {
		w.unsynced = err
	}
}
