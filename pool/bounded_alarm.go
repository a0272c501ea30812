package pool

import (
	"sync/atomic"
	"time"
)

// An alarm calls a function after a while, on a goroutine of its own, and drops
// its panic. The runtime may hold on to a stopped timer until it is due, so a
// stopped alarm lets go of the function, and with it of the pool.
type alarm struct {
	timer *time.Timer
	ring  atomic.Pointer[func()]
}

func newAlarm(after time.Duration, ring func()) *alarm {
	a := new(alarm)
	a.ring.Store(&ring)
	a.timer = time.AfterFunc(after, func() {
		defer dropPanic()
		if ring := a.ring.Load(); ring != nil {
			(*ring)()
		}
	})
	return a
}

// stop ends the alarm for good, but does not wait for a call that has begun.
// A nil alarm may be stopped.
func (a *alarm) stop() {
	if a != nil {
		a.ring.Store(nil)
		a.timer.Stop()
	}
}
