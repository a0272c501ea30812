// Package tick ages pools, after each garbage collection or by the clock,
// with no goroutine of its own and no work for a pool that has nothing to age.
//
// Its locks are hidden from the race detector, which would otherwise order
// every user of a pool after every other. Hence go:norace throughout.
package tick

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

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
	state atomic.Uint32 // written under mu

	ager   Ager
	period time.Duration
	entry  *entry
	retain bool

	mu    sync.Mutex // held across Age
	round uint64     // a timer from an earlier round is void
}

const (
	stopped = iota
	armed
	// A timer made in a testing/synctest bubble follows the bubble's clock and
	// dies with it, unannounced. So later Wakes add timers of their own, and
	// the first to fire ends the round. Such a timer is never stopped or
	// reset: from outside its bubble that is fatal.
	armedInBubble
)

// Init sets s to tick a every period, or after every collection if period is 0.
func (s *Schedule) Init(a Ager, period time.Duration) {
	s.ager, s.period = a, period
	s.entry = &entry{schedule: weak.Make(s)}
	if period != 0 {
		runtime.AddCleanup(s, stopTimer, s.entry)
	}
	race.Release(unsafe.Pointer(s))
}

// stopTimer frees the timer of a Schedule that has been collected.
func stopTimer(e *entry) {
	if race.Enabled { // it would report the Stop, whose edge is hidden
		return
	}
	if t := e.timer.Load(); t != nil {
		t.Stop()
	}
}

// Retain makes a pending timer keep the Ager alive. Call it beside Init.
func (s *Schedule) Retain() { s.retain = true }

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
	if s.state.Load() == armedInBubble && !InBubble(time.Now()) {
		s.wakeSlow()
	}
	race.Enable()
}

//go:norace
func (s *Schedule) wakeSlow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Load() != armed {
		s.arm()
	}
}

//go:norace
func (s *Schedule) arm() {
	state := uint32(armed)
	if s.period == 0 {
		afterGC(s.entry)
	} else {
		if InBubble(time.Now()) {
			state = armedInBubble
		}
		a := alarm{schedule: s.entry.schedule, round: s.round}
		if s.retain {
			a.retained = s
		}
		if t := time.AfterFunc(s.period, a.ring); state == armed && !s.retain {
			s.entry.timer.Store(t)
		}
	}
	s.state.Store(state)
}

type alarm struct {
	schedule weak.Pointer[Schedule]
	retained *Schedule
	round    uint64
}

//go:norace
func (a alarm) ring() {
	race.Disable()
	if s := a.schedule.Value(); s != nil {
		s.tick(a.round)
	}
	race.Enable()
}

// tick runs Age, unless a timer of the same round already has.
//
//go:norace
func (s *Schedule) tick(round uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.period != 0 {
		if round != s.round {
			return
		}
		s.round++
	}
	// Stop first: whoever makes work that Age misses then finds s stopped.
	s.state.Store(stopped)
	race.Enable()
	race.Acquire(unsafe.Pointer(s))
	again := s.ager.Age()
	race.Disable()
	if again {
		s.arm()
	}
}

// InBubble reports whether now, a result of time.Now, comes from the clock of a
// testing/synctest bubble, the only one without a monotonic reading.
func InBubble(now time.Time) bool { return now == now.Round(0) } //nolint:staticcheck // Equal ignores the reading
