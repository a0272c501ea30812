package slabwriter

import (
	"runtime"
	"time"
)

const (
	// maxSpareWaiters bounds what a crowd of blocked goroutines leaves behind.
	maxSpareWaiters = 1024
	// lastChanceYields is how often a flush lets output run before it gives up
	// on a destination that has stalled already.
	lastChanceYields = 8
)

// An operation is what a waiter wants done.
type operation uint8

const (
	write operation = iota
	flush
	flushAndSync
	flushAndSwitch
	syncAndStop
)

// A waiter stands for a parked caller. Writer.mu guards it.
type waiter struct {
	op        operation
	record    []byte      // not yet accepted
	upTo      position    // what a flush waits for
	next      destination // of a switch
	serving   bool        // the destination's Flush or Sync has begun for it
	inherited bool        // its time was running before the last switch
	finished  bool
	err       error

	list          *waitList
	ahead, behind *waiter

	// Kept from one use to the next.
	slab  *slab // for a record that is not copied
	wake  chan struct{}
	timer *time.Timer
}

// finish ends the wait, adding err to any loss that r is to report.
func (r *waiter) finish(err error) {
	r.leave()
	r.finished, r.err = true, join(r.err, err)
	r.wake <- struct{}{}
}

// A waitList is first in, first out, and lets a waiter leave from anywhere.
type waitList struct {
	head, tail *waiter
	len        int
}

func (l *waitList) push(r *waiter) {
	r.list, r.ahead = l, l.tail
	if l.tail == nil {
		l.head = r
	} else {
		l.tail.behind = r
	}
	l.tail = r
	l.len++
}

// leave takes r off its list, if it is on one.
func (r *waiter) leave() {
	l := r.list
	if l == nil {
		return
	}
	if r.ahead == nil {
		l.head = r.behind
	} else {
		r.ahead.behind = r.behind
	}
	if r.behind == nil {
		l.tail = r.ahead
	} else {
		r.behind.ahead = r.ahead
	}
	r.list, r.ahead, r.behind = nil, nil, nil
	l.len--
}

func (w *Writer) newWaiter(op operation, record []byte) *waiter {
	r := w.spare.tail
	if r == nil {
		r = &waiter{wake: make(chan struct{}, 1)}
	}
	r.leave()
	r.op, r.record = op, record
	return r
}

func (w *Writer) recycle(r *waiter) {
	select {
	case <-r.wake: // finished just as its timer fired
	default:
	}
	*r = waiter{slab: r.slab, wake: r.wake, timer: r.timer}
	if w.spare.len < maxSpareWaiters {
		w.spare.push(r)
	}
}

// A patience limits one kind of wait.
type patience struct {
	limit     time.Duration // not positive: none
	renewedAt time.Time     // waits that began earlier are timed from here
	spent     bool          // one has run out, so new ones give up at once
}

// forever has no limit, and so is never written.
var forever patience

// await parks the caller, without the mutex, until r is finished. If patience
// runs out or cancel is closed first, it withdraws r and returns false.
func (w *Writer) await(r *waiter, p *patience, cancel <-chan struct{}) bool {
	defer r.leave()
	// The call that hung may have returned, and output be waiting only for a
	// processor to say so. Giving up then would lose records for nothing.
	for i := 0; p.spent && r.op != write && !r.finished && i < lastChanceYields; i++ {
		w.unlock()
		runtime.Gosched()
		w.lock()
	}
	if p.spent {
		return r.finished
	}
	var since time.Time
	if p.limit > 0 {
		since = time.Now()
	}
	for cancelled := false; !r.finished; {
		if cancelled {
			return false
		}
		var expired <-chan time.Time
		if p.limit > 0 {
			if p.renewedAt.After(since) {
				since = p.renewedAt
			}
			left := p.limit - time.Since(since)
			if left <= 0 {
				p.spent = p.spent || !r.inherited
				return false
			}
			expired = startTimer(&r.timer, left)
		}
		w.unlock()
		select {
		case <-r.wake:
		case <-expired:
		case <-cancel:
			cancelled = true
		}
		if expired != nil {
			r.timer.Stop()
		}
		w.lock()
	}
	return true
}

// startTimer sets *t, which it makes at first use, to fire after d.
func startTimer(t **time.Timer, d time.Duration) <-chan time.Time {
	if *t == nil {
		*t = time.NewTimer(d)
	} else {
		(*t).Reset(d)
	}
	return (*t).C
}
