package slabwriter

import (
	"errors"
	"time"
)

// How the output deals with a failing destination is one state machine. A try
// is a call of the destination's Write or, for a Writer that owns its
// destination, an attempt to open one.
//
//	state       meaning                               a try that fails
//	healthy     the last write succeeded              starts an outage
//	faltering   it failed, but no outage is timed     starts an outage
//	retrying    an outage: records wait for a retry   is repeated after a pause
//	exhausted   the outage has outlasted RetryFor     fails its records
//	down        the outage has outlasted a second,    is repeated after a pause
//	            and nobody waits on it any more
//	lastChance  down, and Close is waiting            is the last
//	givenUp     the Writer stops as soon as the       (none is made)
//	            failed destination is closed
//
// A Writer that owns its destination, and has no RetryFor set, goes from retrying
// to down. Any other goes to exhausted, and never reaches the last three states.
//
//	from                to          when
//	any                 healthy     a write succeeds; for datagrams, see goodDatagram
//	healthy             faltering   a write fails in a way that rules out a retry,
//	                                or the Flush of an owned destination fails
//	healthy, faltering  retrying    any other try fails
//	retrying            exhausted   a try fails RetryFor after the first did
//	retrying            down        a second has passed since the first did
//	any but givenUp     faltering   a write fails but has made progress, or
//	                                a datagram fails
//	retrying, exhausted faltering   the output has been idle for RetryFor, in a
//	                                Writer that never goes down
//	down                retrying    nothing is queued, or a Reopen has succeeded
//	down                lastChance  Close is waiting, and no try is under way
//	lastChance          givenUp     a try fails, and split.go has no other call to try
//
// Invariants:
//
//   - cause is nil exactly in the healthy state.
//   - OnError is called on leaving healthy, and OnRecover on returning to it.
//   - Going down, and recovering after failed datagrams, depend on time alone. They
//     happen in output.alarmRang, because the output's goroutine may be in a call
//     that hangs.
//   - A new destination from SetDestination gets a new output, which is healthy.
//   - From down onwards, no Write waits for room and no Flush, Sync or
//     Urgent write waits for output.
type state uint8

const (
	healthy state = iota
	faltering
	retrying
	exhausted
	down
	lastChance
	givenUp
)

const (
	minRetryPause = time.Millisecond
	// Opening costs the other side something too, so those pauses grow longer.
	maxRetryPause  = 100 * time.Millisecond
	maxReopenPause = time.Second

	// downAfter is how long callers wait on the outage of an owned destination.
	downAfter = time.Second
	// freshTryGrace is how long they wait for the first try after an idle spell.
	// The outage may have ended long ago without anybody finding out.
	freshTryGrace = 100 * time.Millisecond

	// A failed datagram is often the answer to the one before it, so one that
	// succeeds proves nothing. It takes two in a row, and a spell without errors.
	datagramsToRecover = 2
	datagramQuietSpell = 2500 * time.Millisecond
)

// health is the state machine's data. Writer.mu guards it.
type health struct {
	state state
	cause error     // of the last try that failed
	since time.Time // when the outage began
	// idleSince is when the output first went idle after the last try that failed. A
	// flush that has nothing to deliver wakes it, but does not end the idle spell.
	idleSince time.Time

	pause   time.Duration // the last one; they double
	nextTry time.Time     // zero: at once

	goodDatagramsNeeded int // in a row, before the quiet spell that ends in recovery

	alarm   *time.Timer
	alarmAt time.Time // zero while the alarm is off
}

func (h *health) isDown() bool { return h.state >= down }

// doubtsCollector reports whether a datagram would probably vanish, even if it got
// no error. A drop notice is held back meanwhile.
func (h *health) doubtsCollector() bool {
	return h.goodDatagramsNeeded > 0 && !errors.Is(h.cause, errTooLong)
}

// lengthenPause doubles the pause, and schedules the next try after it.
func (h *health) lengthenPause(shortest, longest time.Duration) {
	h.pause = min(max(2*h.pause, shortest), longest)
	h.nextTry = time.Now().Add(h.pause)
}

func (h *health) stopAlarm() {
	if !h.alarmAt.IsZero() {
		h.alarmAt = time.Time{}
		h.alarm.Stop()
	}
}

// outlastsOutages reports whether a long outage leads to down, and not to exhausted.
func (o *output) outlastsOutages() bool { return o.source != nil && !o.w.retryForIsSet }

// becomeHealthy ends an outage with a recovery.
func (o *output) becomeHealthy() {
	h := &o.health
	h.stopAlarm()
	*h = health{alarm: h.alarm}
	o.w.hooks.recovered()
}

// noteFailure notes a failure without using any of RetryFor.
func (o *output) noteFailure(cause error) {
	h := &o.health
	if h.state == healthy {
		h.state = faltering
		o.w.hooks.failed(cause)
	}
	h.cause, h.idleSince = cause, time.Time{}
}

// resetOutage ends an outage without a recovery: the next failure starts a new one.
func (o *output) resetOutage() {
	h := &o.health
	if h.state != healthy {
		h.state = faltering
	}
	h.pause, h.nextTry = 0, time.Time{}
	h.stopAlarm()
}

// tryFailed notes a failure that allows another try, and reports whether there
// is to be one. If so, it has been scheduled.
func (o *output) tryFailed(cause error) (again bool) {
	o.noteFailure(cause)
	h := &o.health
	if h.state == faltering {
		h.state, h.since = retrying, time.Now()
		h.stopAlarm()
	}
	if o.source != nil {
		h.lengthenPause(minRetryPause, maxReopenPause)
	} else {
		h.lengthenPause(minRetryPause, maxRetryPause)
	}
	if o.outlastsOutages() {
		return true
	}
	left := o.w.cfg.RetryFor - time.Since(h.since)
	if left <= 0 {
		h.state, h.nextTry = exhausted, time.Time{}
		return false
	}
	h.nextTry = time.Now().Add(min(h.pause, left))
	return true
}

// badDatagram notes a datagram that failed. A length that is refused does not
// cast doubt on the collector.
func (o *output) badDatagram(cause error, tooLong bool) {
	o.noteFailure(cause)
	h := &o.health
	h.state = faltering
	h.stopAlarm()
	if h.goodDatagramsNeeded = max(h.goodDatagramsNeeded, 1); !tooLong {
		h.goodDatagramsNeeded = datagramsToRecover
	}
}

// goodDatagram notes one that got no error, and sets the alarm for recovery if
// enough have. So a collector that is down is one outage, not one a record.
func (o *output) goodDatagram() {
	h := &o.health
	if h.goodDatagramsNeeded == 0 && h.state != faltering {
		o.becomeHealthy()
		return
	}
	if h.state != faltering {
		o.resetOutage()
	}
	if h.goodDatagramsNeeded = max(0, h.goodDatagramsNeeded-1); h.goodDatagramsNeeded == 0 && h.alarmAt.IsZero() {
		o.setAlarm(datagramQuietSpell)
	}
}

// watchOutage sets the alarm for down. The output calls it while it has records
// to deliver, so an idle Writer has no timer.
func (o *output) watchOutage() {
	if h := &o.health; h.state == retrying && h.alarmAt.IsZero() && o.outlastsOutages() {
		o.setAlarm(max(downAfter-time.Since(h.since), freshTryGrace))
	}
}

// awaitFreshTry goes back from down to retrying, because the outage may end unseen.
// Callers then wait for the next try, for freshTryGrace at least.
func (o *output) awaitFreshTry() {
	if h := &o.health; h.state == retrying || h.state == down {
		h.state = retrying
		h.stopAlarm()
	}
}

// reopened notes that a Reopen has succeeded. Its caller expects the outage to be over.
func (o *output) reopened() {
	o.awaitFreshTry()
	o.health.nextTry = time.Time{}
}

// renewIfIdle makes RetryFor whole again after an idle spell as long as itself.
func (o *output) renewIfIdle() {
	h := &o.health
	isUsed := (h.state == retrying || h.state == exhausted) && !o.outlastsOutages()
	if isUsed && time.Since(h.idleSince) >= o.w.cfg.RetryFor {
		o.resetOutage()
	}
}

func (o *output) setAlarm(d time.Duration) {
	h := &o.health
	h.alarmAt = time.Now().Add(d)
	if h.alarm == nil {
		h.alarm = time.AfterFunc(d, o.alarmRang)
	} else {
		h.alarm.Reset(d)
	}
}

func (o *output) alarmRang() {
	w, h := o.w, &o.health
	w.lock()
	defer w.unlock()
	if h.alarmAt.IsZero() || time.Now().Before(h.alarmAt) {
		return // it was stopped or set again just as it rang
	}
	h.alarmAt = time.Time{}
	if h.state == faltering {
		o.becomeHealthy()
		return
	}
	h.state = down
	w.releaseWaiters(h.cause)
}
