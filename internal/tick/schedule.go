// Package tick ages pools, after each garbage collection or by the clock,
// with no goroutine of its own and no work for a pool that has nothing to age.
//
// Its locks are hidden from the race detector, which would otherwise order
// every user of a pool after every other. Hence go:norace throughout.
package tick

import (
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"github.com/percore/percore/internal/bubble"
	"github.com/percore/percore/internal/race"
)

// An Ager is what a Schedule ticks.
type Ager interface {
	// Age reports whether it wants another tick. It must not call Wake.
	Age() (again bool)
}

// A Schedule is a field of its Ager, and does not keep it alive. A whole
// collection, or a whole period, lies between the end of one tick and the next.
type Schedule struct {
	state atomic.Uint32
	ager  Ager
	self  weak.Pointer[Schedule]
	clock *clock // nil: tick after each collection
}

const (
	stopped = iota // no tick is scheduled
	armed          // one is, so Wake has nothing to do
	// A timer made in a testing/synctest bubble follows the bubble's clock and
	// dies with it, unannounced. So later Wakes add timers of their own, and
	// the first to fire ends the round. Such a timer is never stopped or
	// reset: from outside its bubble that is fatal.
	armedInBubble
)

// Init sets s to tick a every period, or after every collection if period is 0.
func (s *Schedule) Init(a Ager, period time.Duration) {
	s.ager, s.self = a, weak.Make(s)
	if period != 0 {
		s.clock = newClock(s, period)
	}
	race.Release(unsafe.Pointer(s))
}

// Retain makes a pending timer keep the Ager alive. Call it right after Init.
func (s *Schedule) Retain() {
	if s.clock != nil {
		s.clock.retain = true
	}
}

// Wake makes sure that a tick follows. Call it after making work for Age, with
// no lock that Age takes.
func (s *Schedule) Wake() {
	race.Disable()
	if s.state.Load() != armed {
		s.wakeSlow()
	}
	race.Enable()
}

// Revive is Wake for a caller that has made no work: it only replaces a timer
// that may have died with its bubble.
func (s *Schedule) Revive() {
	race.Disable()
	if s.state.Load() == armedInBubble && !bubble.Inside(time.Now()) {
		s.wakeSlow()
	}
	race.Enable()
}

//go:norace
func (s *Schedule) wakeSlow() {
	if s.clock == nil {
		s.wakeAfterGC()
	} else {
		s.wakeByClock()
	}
}

// age stops s, and then runs Age: whoever makes work that Age misses finds s
// stopped, and wakes it. The caller is hidden from the race detector.
//
//go:norace
func (s *Schedule) age() (again bool) {
	s.state.Store(stopped)
	race.Enable()
	race.Acquire(unsafe.Pointer(s))
	again = s.ager.Age()
	race.Disable()
	return again
}
