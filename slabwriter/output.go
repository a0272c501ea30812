package slabwriter

import (
	"time"

	"github.com/percore/percore/internal/spin"
)

// A producer that has not finished its record after spin.ForCommit has lost its
// processor. The output then sleeps between looks.
const (
	minCommitPause = 20 * time.Microsecond
	maxCommitPause = 5 * time.Millisecond
)

// A phase is what the output goroutine is doing, as seen by others who hold the
// Writer's mutex.
type phase uint8

const (
	working phase = iota // it will look at the Writer again without being woken
	asleep               // it must be woken to notice a change
	calling              // it is inside the destination
)

// An output is the goroutine that makes every call to the destination. It works
// in steps, each of which looks at the Writer afresh and does one thing.
//
// Invariants:
//
//   - It holds Writer.mu, which guards its fields, except while it sleeps or runs
//     the user's code. A step does one of those at most, and as its last act.
//   - While it does, another goroutine may retire it, for a Close that gives up
//     or a change of destination. A retired output touches nothing of the
//     Writer's again, so a call that hangs can be abandoned.
//   - All that must outlast a step is in its fields. So when the user's code ends
//     the goroutine with runtime.Goexit, a new goroutine can carry on.
//   - It works on one thing at a time: a batch of records, or a round of flushing.
//
// For what happens when the destination fails, see health.go.
type output struct {
	w       *Writer
	phase   phase
	retired bool
	wake    chan struct{}
	timer   *time.Timer

	dst      *destination // nil while an owned one is not open
	source   *source      // of destinations; nil unless the Writer owns them
	health   health
	watchdog watchdog

	batch       batch
	notices     notices
	torn        []byte       // the rest of a record that was cut and then given up on
	tornNotices []tornNotice // the notices whose delivery depends on torn
	scratch     []byte       // for a batch that is not sent straight from its slab
	round       round

	triedAt     time.Time // when the last call or opening began
	commitPause time.Duration
	lender      *waiter // whose memory an abandoned call reads
}

// startOutput takes a destination, or else a source of them.
func (w *Writer) startOutput(dst *destination, source *source) {
	w.out = &output{w: w, dst: dst, source: source, wake: make(chan struct{}, 1)}
	go w.out.run()
}

func (o *output) run() {
	o.w.lock()
	defer func() {
		if !o.retired { // the user's code has called runtime.Goexit
			go o.run()
		} else {
			o.cleanUp()
		}
		o.w.mu.Unlock()
	}()
	for !o.retired {
		o.step()
	}
}

// step does the first of these that is due. The order is the protocol: finish a round
// that has begun; replace a broken destination; finish a batch that has begun; answer the
// flushes that have been reached, before any later record; start a batch; or sleep.
func (o *output) step() {
	w := o.w
	switch {
	case o.round.stage != noRound:
		o.continueRound()
	case o.dst != nil && o.dst.broken:
		if o.batch.active {
			o.watchOutage() // its Close may hang
		}
		o.closeDestination(func(error) {})
	case o.health.state == givenUp:
		w.lose(o.health.cause)
		w.stop(o.health.cause)
	case o.source != nil && o.dst == nil && o.attendToSource():
	case o.batch.active:
		o.continueBatch()
	case o.reached(w.flushes.head):
		o.startRound()
	case w.queue.head != nil:
		if wait := o.headDueIn(); wait > 0 {
			o.idle(wait)
		} else {
			o.startBatch()
		}
	case o.owesNotice() && o.seemsToWork():
		o.startBatchWithoutRecords()
	default:
		o.awaitFreshTry()
		if cap(o.scratch) > maxIdleScratch {
			o.scratch = nil
		}
		o.idle(0)
	}
}

// seemsToWork reports whether a call is worth making for a notice alone: the last one
// succeeded, or the destination is newly opened and those before it have not kept
// refusing their calls.
func (o *output) seemsToWork() bool {
	if o.health.state == healthy {
		return true
	}
	isNew := o.source != nil && o.dst != nil && !o.dst.used && !o.dst.datagrams
	return isNew && o.source.split.refusals < refusalsBeforeSplit
}

// headDueIn returns how much longer the first slab may gather records.
func (o *output) headDueIn() time.Duration {
	w := o.w
	if w.queue.sealed > 0 || w.flushes.head != nil || w.nextBlocked() != nil {
		return 0
	}
	return w.cfg.FlushInterval - time.Since(w.queue.head.openedAt)
}

// awaitCommits seals s and reports whether it is complete. If not, it has slept.
func (o *output) awaitCommits(s *slab) bool {
	o.w.queue.seal(s)
	if spin.Until(spin.ForCommit, s.complete) {
		o.commitPause = 0
		return true
	}
	o.commitPause = min(max(2*o.commitPause, minCommitPause), maxCommitPause)
	o.sleep(o.commitPause)
	return false
}

// call runs a method of the destination without the mutex. Unless the output is
// retired meanwhile, it passes the result to then, however the method ends.
func (o *output) call(method func() error, then func(error)) {
	o.phase, o.triedAt = calling, time.Now()
	o.armWatchdog()
	o.runUnlocked(method, func(err error) { then(o.disarmWatchdog(err)) })
}

// runUnlocked is call for any code of the user's.
func (o *output) runUnlocked(do func() error, then func(error)) {
	o.w.mu.Unlock()
	err := errGoexit
	defer func() {
		o.w.lock()
		if o.phase = working; !o.retired {
			then(err)
		}
	}()
	err = guard(do)
}

// isReading reports whether a call of the destination may be reading s.
func (o *output) isReading(s *slab) bool { return o.batch.inCall && o.batch.slab == s }

// retire takes the queue away from o. A call that hangs is abandoned with its
// records and their memory. Between two tries of a batch, what is left of it
// fails with cause or, for nil, stays queued.
func (o *output) retire(cause error) {
	w := o.w
	o.retired = true
	o.interrupt()
	o.health.stopAlarm()
	o.watchdog.stop()
	switch b := &o.batch; {
	case b.inCall:
		if b.slab != nil {
			w.queue.forfeit(b.slab)
		}
		if b.from < b.end { // a call of notices alone leaves a lent record queued
			o.lender, b.slab.lender = b.slab.lender, nil
		}
		o.failBatch(ErrStalled)
	case b.held > 0 && o.phase == calling: // a Flush that hangs may yet deliver them
		o.failBatch(ErrStalled)
	case b.active && cause != nil:
		o.failBatch(cause)
	default:
		o.endBatch()
	}
	o.withdrawNotices()
	o.abandonTorn()
	for r := w.flushes.head; r != nil; r = r.behind {
		if r.inRound && o.phase == calling {
			r.err = join(r.err, ErrStalled) // its records may be in that destination's buffer
		}
		r.inRound, r.leftoverTries = false, 0
	}
	if o.source != nil {
		o.source.abandonOpening()
	}
	if o.dst != nil && o.dst.network {
		o.dst.closeInBackground() // which also ends a call that hangs
	}
}

// cleanUp ends what had to wait for a retired output's last call.
func (o *output) cleanUp() {
	if o.lender != nil {
		o.lender.finish(nil)
	}
	if o.dst != nil {
		o.dst.closeInBackground()
	}
}

// idle sleeps for lack of work. An idle output is not stuck, so it first forgets
// that BlockTimeout or StallTimeout has run out.
func (o *output) idle(d time.Duration) {
	o.w.block.ranOut, o.w.stall.ranOut = false, false
	o.w.shedding.stop()
	if o.health.state == healthy {
		o.sleep(d)
		return
	}
	if o.health.idleSince.IsZero() {
		o.health.idleSince = time.Now()
	}
	if o.sleep(d); !o.retired {
		o.renewIfIdle()
	}
}

// sleep releases the mutex until the Writer changes, or for d if that is not zero.
func (o *output) sleep(d time.Duration) {
	o.phase = asleep
	o.w.mu.Unlock()
	if d == 0 {
		<-o.wake
	} else {
		select {
		case <-o.wake:
			o.timer.Stop()
		case <-startTimer(&o.timer, d):
		}
	}
	o.w.lock()
	o.phase = working
}

func (o *output) interrupt() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}
