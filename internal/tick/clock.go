package tick

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/percore/percore/internal/bubble"
	"github.com/percore/percore/internal/race"
)

// A clock is the part of a Schedule that ticks by timers. It does not point to the
// Schedule, so a cleanup can stop the timer of one that has been collected.
type clock struct {
	period time.Duration
	retain bool
	timer  atomic.Pointer[time.Timer] // for stop: the latest made outside a bubble, unless retain is set

	mu    sync.Mutex // held across Age, and to change the Schedule's state
	round uint64     // counts ticks; a timer started before the latest tick does nothing
}

func newClock(s *Schedule, period time.Duration) *clock {
	c := &clock{period: period}
	runtime.AddCleanup(s, (*clock).stop, c)
	return c
}

func (c *clock) stop() {
	if race.Enabled { // the detector cannot see that the timer was made before this Stop
		return
	}
	if t := c.timer.Load(); t != nil {
		t.Stop()
	}
}

//go:norace
func (s *Schedule) wakeByClock() {
	s.clock.mu.Lock()
	defer s.clock.mu.Unlock()
	if s.state.Load() != armed {
		s.startTimer()
	}
}

//go:norace
func (s *Schedule) startTimer() {
	c, state := s.clock, uint32(armed)
	if bubble.Inside(time.Now()) {
		state = armedInBubble
	}
	a := alarm{schedule: s.self, round: c.round}
	if c.retain {
		a.retained = s
	}
	if t := time.AfterFunc(c.period, a.ring); state == armed && !c.retain {
		c.timer.Store(t)
	}
	s.state.Store(state)
}

// An alarm is what one timer holds.
type alarm struct {
	schedule weak.Pointer[Schedule]
	retained *Schedule // after Retain, only to keep the Schedule alive
	round    uint64
}

// ring runs a tick, unless a timer of the same round already has.
//
//go:norace
func (a alarm) ring() {
	s := a.schedule.Value()
	if s == nil {
		return
	}
	race.Disable()
	defer race.Enable()
	s.clock.mu.Lock()
	defer s.clock.mu.Unlock()
	if a.round == s.clock.round {
		s.clock.round++
		if s.age() {
			s.startTimer()
		}
	}
}
