package slabwriter

import (
	"context"
	"errors"
	"time"
)

// A file or socket that would block is tried again soon, because it cannot say
// when it has room.
const (
	minBlockedPause = 50 * time.Microsecond
	maxBlockedPause = 10 * time.Millisecond
)

// continueBatch waits for the time of the next try, or makes it.
func (o *output) continueBatch() {
	h := &o.health
	if len(o.torn) == 0 && o.batch.from == o.batch.end && o.batch.notices == 0 && o.dst != nil {
		o.endBatch()
		o.w.admit()
		return
	}
	o.watchOutage()
	if o.source != nil && o.source.opening != nil && !o.source.opening.overdue {
		o.sleep(o.source.opening.timeLeft())
		return
	}
	if h.state == down && o.w.closeIsWaiting() {
		h.state, h.nextTry = lastChance, time.Time{}
	}
	if wait := o.pauseLeft(); wait > 0 {
		o.sleep(wait)
	} else if o.dst == nil {
		o.startOpening()
	} else {
		o.write()
	}
}

// pauseLeft returns how long it is until the next try. There is no pause for a
// SetDestination, or for a flush that only leftovers delay: they go on after that
// try even if it fails.
func (o *output) pauseLeft() time.Duration {
	h := &o.health
	if h.nextTry.IsZero() || h.state == retrying && o.onlyLeftoversDelayAFlush() ||
		(h.state == retrying || h.isDown()) && o.w.pendingSwitch() != nil {
		return 0
	}
	return time.Until(h.nextTry)
}

// onlyLeftoversDelayAFlush reports whether a flush has all its records settled, and
// waits for a batch that has none; see startRound.
func (o *output) onlyLeftoversDelayAFlush() bool {
	return o.batch.from == o.batch.end && o.reached(o.w.flushes.head)
}

// allowLastTry is for a caller that is promised one more try of a failing
// destination. If StallTimeout was used up on tries that failed promptly, giving up
// at once would abandon that try, and its records, for nothing.
func (o *output) allowLastTry() {
	cause := o.health.cause
	isTrying := o.phase == calling || o.source != nil && o.source.isOpening()
	hangs := isTrying && time.Since(o.triedAt) >= o.w.cfg.StallTimeout/2 ||
		errors.Is(cause, ErrStalled) || errors.Is(cause, context.DeadlineExceeded)
	if cause != nil && !hangs {
		o.w.stall.ranOut = false
	}
}

// write makes one call. Nothing may follow half a record, so the rest of a torn
// one comes first.
func (o *output) write() {
	w, b, dst := o.w, &o.batch, o.dst
	p := o.torn
	if len(p) == 0 {
		p = b.data[b.cut:]
		b.inCall = true
	}
	w.stats.WriteCalls++
	var n int
	result := crashed // unless the call returns
	through, held := b.inCall && dst.buffered && w.queue.journal != nil, b.held
	o.call(func() (err error) {
		if through {
			n, result, err = dst.writeThrough(p, &held, w.retryForIsSet)
		} else {
			n, result, err = dst.write(p, w.retryForIsSet)
		}
		return err
	}, func(err error) {
		if o.source == nil { // an owned destination's buffer goes with it
			b.held = held
		}
		if o.afterWrite(p, n, result, err); o.health.isDown() {
			w.releaseWaiters(o.health.cause) // a lender could not be released while the call read its record
		} else {
			w.admit()
		}
	})
}

// afterWrite acts on the result of a call.
func (o *output) afterWrite(p []byte, n int, result outcome, err error) {
	w, b, dst := o.w, &o.batch, o.dst
	progress, fresh, sentTorn := n > 0, !dst.used, !b.inCall
	if sentTorn {
		o.torn = o.torn[n:]
	} else if tookRecord := o.countTaken(n); o.source != nil && err != nil {
		// The next destination starts the record again, so a part is no gain.
		progress = tookRecord
	}
	b.inCall = false
	dst.used = dst.used || n > 0
	if progress {
		w.progress()
	}
	if o.source != nil {
		o.source.split.observe(len(p), n, result, fresh)
	}
	if err == nil {
		o.afterGoodWrite(result, progress)
		return
	}
	w.stats.WriteErrors++
	wasFailing := o.health.state != healthy
	if result == datagramFailed {
		o.afterFailedDatagram(err)
	} else {
		dst.broken = o.source != nil
	}
	if progress && result != datagramFailed {
		o.resetOutage()
	}
	switch {
	case n == len(p) && len(b.data) == 0: // it took everything all the same
		o.noteFailure(err)
		o.endBatch()
	case result == refused:
		o.retryOrGiveUp(err, wasFailing, progress)
		return
	default:
		o.noteFailure(err)
		if result == inDoubt {
			// Neither a notice nor a record's rest may be repeated.
			for o.torn = nil; !sentTorn && b.notices > 0; b.notices-- {
				o.notices.removeFirst()
			}
			b.cut, b.held = 0, 0
		}
		o.failBatch(err)
	}
	if wasFailing && w.pendingSwitch() != nil {
		o.startLeavingFailedDestination()
	}
}

func (o *output) afterGoodWrite(result outcome, progress bool) {
	h := &o.health
	switch {
	case result == notYet && progress:
		h.pause = 0
		fallthrough
	case result == notYet:
		h.lengthenPause(minBlockedPause, maxBlockedPause)
	case o.dst.datagrams && h.state != healthy:
		o.goodDatagram()
	default:
		o.becomeHealthy()
	}
	if len(o.batch.data) == 0 && len(o.torn) == 0 {
		o.endBatch()
	}
}

// afterFailedDatagram notes a failed datagram. An owned socket is replaced, since
// the collector may have a new address, but no record waits for the pause
// between two replacements: until it is over, they use the old socket.
func (o *output) afterFailedDatagram(err error) {
	tooLong := errors.Is(err, errTooLong)
	o.badDatagram(err, tooLong)
	if s := o.source; s != nil && !tooLong && !time.Now().Before(s.nextReplacement) {
		o.dst.broken = true
		o.health.pause = min(max(2*o.health.pause, minRetryPause), maxReopenPause)
		s.nextReplacement = time.Now().Add(o.health.pause)
	}
}

// retryOrGiveUp decides the fate of a batch after a try that failed, but may be
// repeated. wasFailing says that the try before it failed too, and tookSome that
// this one made progress, so that the next needs no pause.
func (o *output) retryOrGiveUp(cause error, wasFailing, tookSome bool) {
	w, h := o.w, &o.health
	again := o.tryFailed(cause)
	switch {
	case w.pendingSwitch() != nil && (wasFailing || !again):
		o.startLeavingFailedDestination()
	case !again || o.onlyLeftoversDelayAFlush():
		o.failBatch(cause)
	case o.dst != nil && o.source != nil && o.narrowDown(cause):
		h.pause, h.nextTry = h.pause/2, time.Time{} // no pause now, and no longer one for it later
	case h.state == lastChance:
		h.state = givenUp
	case tookSome:
		h.nextTry = time.Time{}
	}
}
