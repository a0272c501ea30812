package slabwriter

import "time"

// maxSpareWaiters bounds what a crowd of blocked goroutines leaves behind.
const maxSpareWaiters = 1024

// An operation is what a waiter wants done.
type operation uint8

const (
	write           operation = iota
	flush                     // Flush
	urgentFlush               // the second half of an Urgent write
	unattendedFlush           // that of an Urgent write that has already returned
	flushAndSync
	reopen
	switchDestination
	closeWriter
	shutDown
)

// syncs reports whether op needs the destination's Sync.
func (op operation) syncs() bool { return op >= flushAndSync }

// leaves reports whether op is the last thing that a destination is used for.
func (op operation) leaves() bool { return op >= reopen }

// maxLeftoverTries returns how many tries of leftovers op waits for; see startRound. Nothing
// follows a Close, so it outlasts one failure, such as that of a stale connection.
func (op operation) maxLeftoverTries() int {
	if op >= closeWriter {
		return 2
	}
	return 1
}

// endsAtOutage reports whether op gives up on a destination that is down.
func (op operation) endsAtOutage() bool { return op >= flush && op <= flushAndSync }

// A waiter stands for a parked caller. Writer.mu guards it.
type waiter struct {
	op       operation
	record   []byte       // not yet accepted
	upTo     position     // what a flush waits for
	next     *destination // of a switch
	deadline time.Time    // of an Urgent write; zero: none

	leftoverTries  int  // counts towards op.maxLeftoverTries; see startRound
	inRound        bool // the destination's Flush or Sync has begun for it
	predatesSwitch bool // it began to wait on an earlier destination, so its timeout does not set ranOut
	finished       bool
	lost           *lossError // for a flush to report
	err            error

	list          *waitList
	ahead, behind *waiter
	listedAt      time.Time // if the list is timed

	// Kept from one use to the next.
	slab  *slab // for a record that is not copied
	wake  chan struct{}
	timer *time.Timer
}

func (r *waiter) finish(err error) {
	r.leave()
	r.finished, r.err = true, join(r.err, err)
	if r.op != unattendedFlush {
		r.wake <- struct{}{}
	}
}

// result returns what a flush has to report.
func (r *waiter) result() error {
	if r.lost == nil {
		return r.err
	}
	return join(r.lost, r.err)
}

// A waitList is first in, first out, and lets a waiter leave from anywhere.
type waitList struct {
	head, tail *waiter
	len        int

	timed  bool
	waited time.Duration // by those who have left, if timed
}

// find returns the first waiter for op, or nil.
func (l *waitList) find(op operation) *waiter {
	r := l.head
	for r != nil && r.op != op {
		r = r.behind
	}
	return r
}

func (l *waitList) finishAll(err error) {
	for l.head != nil {
		l.head.finish(err)
	}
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
	if l.timed {
		r.listedAt = time.Now()
	}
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
	if l.timed {
		l.waited += time.Since(r.listedAt)
	}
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
