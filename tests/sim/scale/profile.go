package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/percore/percore/tests/sim/machine"
)

// Finding a step's place is slow, so of the waits below longWait only one in sampleEvery
// is counted, for them all.
const (
	longWait    = 1000 * machine.Nanosecond
	sampleEvery = 13
)

// A profile adds up where the workers' time goes when they are not working.
type profile struct {
	busyUntil map[int]machine.Time // the end of each worker's last step, by goroutine
	waits     map[wait]machine.Time
	short     int
}

// A wait is a place in the source, and what is waited for there.
type wait struct{ place, what string }

// add counts a wait of a worker's at a step. A nil profile ignores it.
func (p *profile) add(s machine.Step, what string, d machine.Time) {
	if p == nil || p.busyUntil[s.Goroutine] == 0 {
		return
	}
	if d < longWait {
		if p.short++; p.short%sampleEvery != 0 {
			return
		}
		d *= sampleEvery
	}
	p.waits[wait{s.Place(), what}] += d
}

// noteStep counts the time since the worker's last step, in which it has spun or was parked.
func (p *profile) noteStep(s machine.Step, cost machine.Time) {
	if p == nil || p.busyUntil[s.Goroutine] == 0 || s.Kind == machine.WakeUp {
		return
	}
	if idle := s.At - p.busyUntil[s.Goroutine]; idle > 0 {
		p.add(s, "spinning or parked, up to here", idle)
	}
	p.busyUntil[s.Goroutine] = s.At + cost
}

// longest returns the waits, the longest first.
func (p *profile) longest() []wait {
	return slices.SortedFunc(maps.Keys(p.waits), func(a, b wait) int { return cmp.Compare(p.waits[b], p.waits[a]) })
}
