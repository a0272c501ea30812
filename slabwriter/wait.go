package slabwriter

import (
	"runtime"
	"time"
)

const (
	// yieldsBeforeGivingUp is how often a flush lets output run before it gives
	// up on a destination that has stalled already.
	yieldsBeforeGivingUp = 8

	// A stall is timed in this many slices, and a slice counts for no more than
	// its length however late it ends. So time in which the whole process was
	// stopped is not held against the destination.
	stallSlices = 8
)

// A waitLimit limits one kind of wait.
type waitLimit struct {
	limit     time.Duration // not positive: none
	sliced    bool          // see stallSlices
	renewedAt time.Time     // waits that began earlier are timed from here
	ranOut    bool          // one has run out, so new ones give up at once
}

// forever has no limit, and so is never written.
var forever waitLimit

func nextSlice(limit, waited time.Duration) time.Duration {
	return min(limit-waited, limit/stallSlices+1)
}

// await parks the caller, without the mutex, until r is finished. If the limit
// or r's deadline is reached or cancel is closed first, it withdraws r and
// returns false.
//
// r is examined only under the mutex, so one that is finished just as its time runs
// out counts as finished. The limit runs from the call, or from l.renewedAt if that is
// later. A sleep that ends late counts only for its planned length.
func (w *Writer) await(r *waiter, l *waitLimit, cancel <-chan struct{}) bool {
	defer r.leave()
	// The call that hung may have returned, and output be waiting only for a
	// processor to say so. Giving up then would lose records for nothing.
	for i := 0; l.ranOut && r.op != write && !r.finished && i < yieldsBeforeGivingUp; i++ {
		w.unlock()
		runtime.Gosched()
		w.lock()
	}
	if l.ranOut {
		return r.finished
	}
	for waited := time.Duration(0); !r.finished; {
		var nap time.Duration // zero: no limit
		if l.limit > 0 {
			if waited >= l.limit {
				l.ranOut = l.ranOut || !r.predatesSwitch
				return false
			}
			if nap = l.limit - waited; l.sliced {
				nap = nextSlice(l.limit, waited)
			}
		}
		if !r.deadline.IsZero() {
			left := time.Until(r.deadline)
			if left <= 0 {
				return false
			}
			if nap == 0 || left < nap {
				nap = left
			}
		}
		if cancelled := w.park(r, nap, cancel); cancelled || r.finished {
			return r.finished
		}
		waited = min(waited+nap, time.Since(l.renewedAt))
	}
	return true
}

// park releases the mutex until r is finished, cancel is closed, or d has passed.
// Zero means no limit.
func (w *Writer) park(r *waiter, d time.Duration, cancel <-chan struct{}) (cancelled bool) {
	var expired <-chan time.Time
	if d > 0 {
		expired = startTimer(&r.timer, d)
		defer r.timer.Stop()
	}
	w.unlock()
	defer w.lock()
	select {
	case <-r.wake:
	case <-expired:
	case <-cancel:
		return true
	}
	return false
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
