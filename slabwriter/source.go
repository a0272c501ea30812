package slabwriter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// openingGrace is how long after the start of an attempt to open, a flush that
// has nothing to deliver waits for it. So a Close right after Open has closed
// the destination when it returns, and yet a slow collector holds nobody up.
const openingGrace = 100 * time.Millisecond

var errOpenedNothing = errors.New("slabwriter: open returned neither a destination nor an error")

// A source opens destinations for a Writer that owns them. Writer.mu guards it.
type source struct {
	open func(context.Context) (io.WriteCloser, error)
	file *logPath // for OpenFile

	opening         *opening  // at most one runs at a time
	nextReplacement time.Time // of a datagram socket
	split           split
}

// An opening is one call of open. It runs on a goroutine of its own, so that the
// output can go on answering flushes, and can stop waiting for it.
type opening struct {
	startedAt time.Time
	limit     time.Duration // not positive: none
	cancel    context.CancelFunc

	overdue bool // nobody wants its result any more
	done    bool
	dst     *destination
	err     error
}

// timeLeft returns how long the output may sleep before the opening is overdue.
// Zero means for ever.
func (op *opening) timeLeft() time.Duration {
	if op.limit <= 0 {
		return 0
	}
	return max(1, op.limit-time.Since(op.startedAt))
}

func (s *source) isOpening() bool { return s.opening != nil && !s.opening.overdue }

// startOpening makes a try at opening a destination.
func (o *output) startOpening() {
	w, s := o.w, o.source
	if s.opening != nil {
		o.openFailed(s.opening.timedOut()) // and it has still not returned
		return
	}
	o.triedAt = time.Now()
	op := &opening{startedAt: o.triedAt, limit: w.cfg.StallTimeout}
	ctx, cancel := context.WithCancel(context.Background())
	s.opening, op.cancel = op, cancel
	go func() {
		var dst *destination
		err := errGoexit
		defer func() {
			cancel()
			w.lock()
			defer w.unlock()
			op.done, op.dst, op.err = true, dst, err
			op.closeIfUnwanted()
		}()
		err = guard(func() error { return s.openWithin(ctx, op.limit, &dst) })
	}()
}

// openWithin stores a destination as soon as there is one, so that it is closed
// even if the user's code panics afterwards.
func (s *source) openWithin(ctx context.Context, limit time.Duration, dst **destination) error {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	opened, err := s.open(ctx)
	switch {
	case err != nil:
		return err
	case opened == nil:
		return errOpenedNothing
	}
	*dst = &destination{closer: opened}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("slabwriter: open returned too late: %w", err)
	}
	*dst = newDestination(opened)
	(*dst).closer = opened
	return nil
}

func (op *opening) timedOut() error {
	return fmt.Errorf("slabwriter: open has not returned after %v: %w", op.limit, context.DeadlineExceeded)
}

func (op *opening) closeIfUnwanted() {
	if op.dst != nil && (op.overdue || op.err != nil) {
		op.dst.closeInBackground()
	}
}

func (s *source) abandonOpening() {
	if op := s.opening; op != nil {
		op.overdue = true
		op.cancel()
		op.closeIfUnwanted()
	}
}

// attendToSource does what is due while no destination is open, and reports
// whether anything was. Tries for the sake of records are continueBatch's.
func (o *output) attendToSource() bool {
	w, s := o.w, o.source
	op := s.opening
	switch {
	case op != nil && op.done:
		s.opening = nil
		if op.overdue {
			break
		}
		if op.err != nil {
			o.openFailed(op.err)
		} else {
			o.opened(op.dst)
		}
	case s.isOpening() && op.limit > 0 && time.Since(op.startedAt) >= op.limit:
		op.overdue = true
		o.openFailed(op.timedOut())
	case s.isOpening():
		return false
	case w.reopens.head != nil:
		o.startOpening()
	default:
		// With no destination there is nothing to flush before a Reopen.
		r := w.flushes.find(reopen)
		if r == nil {
			return false
		}
		r.leave()
		w.reopens.push(r)
	}
	return true
}

// waitForOpening reports whether r, which has been reached, should wait for an
// opening, and for how long.
func (o *output) waitForOpening(r *waiter) (time.Duration, bool) {
	if o.source == nil || !o.source.isOpening() {
		return 0, false
	}
	op := o.source.opening
	if r.op == reopen {
		return op.timeLeft(), true
	}
	wait := openingGrace - time.Since(op.startedAt)
	return wait, wait > 0
}

func (o *output) opened(dst *destination) {
	o.dst = dst
	if o.w.reopens.head != nil {
		o.reopened()
		o.w.reopens.finishAll(nil)
	}
	if f, ok := dst.w.(*logFile); ok {
		f.inUse = true
		if f.midRecord = f.continues && (o.batch.cut > 0 || len(o.torn) > 0); f.midRecord {
			return
		}
	}
	// A record that was cut starts again, in a batch made for this destination.
	o.batch.cut = 0
	o.endBatch()
	o.abandonTorn()
}

func (o *output) openFailed(err error) {
	w := o.w
	w.reopens.finishAll(err)
	o.source.split.probeAfter = nil // a probe that is taken now would show only that the outage is over
	if !o.batch.active && w.queue.head != nil && w.queue.sealed > 0 && w.queue.head.complete() {
		o.startBatch()
	}
	if !o.batch.active {
		o.tryFailed(err)
		return
	}
	o.retryOrGiveUp(err, o.health.state != healthy, false)
	w.admit()
}

// closeDestination closes an owned destination.
func (o *output) closeDestination(then func(error)) {
	o.call(o.dst.takeCloser(), func(err error) {
		o.dst = nil
		then(err)
	})
}
