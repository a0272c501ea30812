package main

import (
	"github.com/percore/percore/tests/sim/machine"
)

const lineSize = 64

// costs are in nanoseconds.
type costs struct {
	step     float64 // a load, a store or a cheap call, with the arithmetic around it
	atomic   float64 // an atomic write to a line that the core has already
	copyLine float64 // each line of a copy
	move     float64 // fetching a line from another core
}

// fitted is what -measure -move 42 has found. docs/simulator.md says where, and why 42.
var fitted = costs{step: 0.47, atomic: 3.2, copyLine: 3.0, move: 42}

// Two cores say too little about these, so they are assumed.
const (
	readClock = 30 * machine.Nanosecond
	signal    = 500 * machine.Nanosecond  // for the goroutine that wakes another
	wakeUp    = 5000 * machine.Nanosecond // until that one runs
)

// caches prices steps by where their memory is. Each goroutine has a core with a cache
// of no limit, and:
//
//   - A read needs a copy of the line, and a write needs the only copy. A line that no
//     core has yet costs nothing.
//   - Otherwise the line has to move. It moves to one writer at a time, so a step may
//     wait behind others. Readers wait for those, and not for each other.
//   - A copy waits like that only for a line that it starts in the middle of, and so shares
//     with the record before it. The rest it finds prefetched.
type caches struct {
	costs
	lines map[uintptr]*line

	profile *profile // nil unless wanted
}

type line struct {
	cores     coreSet
	busyUntil machine.Time
}

// A coreSet has room for maxProcs goroutines, and those that the library starts.
type coreSet [maxProcs/64 + 1]uint64

func only(goroutine int) (set coreSet) {
	set[goroutine/64] = 1 << (goroutine % 64)
	return set
}

func nanoseconds(n float64) machine.Time { return machine.Time(n * float64(machine.Nanosecond)) }

func (c *caches) cost(s machine.Step) machine.Time {
	first, last := s.Addr/lineSize, (s.Addr+max(s.Size, 1)-1)/lineSize
	switch s.Kind {
	case machine.Call:
		return nanoseconds(c.step)
	case machine.ReadClock:
		return readClock
	case machine.Signal:
		return signal
	case machine.WakeUp:
		return wakeUp
	case machine.AtomicWrite:
		return nanoseconds(c.atomic) + c.fetch(s, first, true)
	case machine.CopyFrom:
		return c.fetch(s, first, false)
	case machine.CopyTo:
		for n := (s.Addr + lineSize - 1) / lineSize; n <= last; n++ {
			c.line(n).cores = only(s.Goroutine)
		}
		return nanoseconds(c.copyLine*float64(s.Size)/lineSize) + c.fetch(s, first, true)
	}
	var wait machine.Time
	for n := first; n <= last; n++ {
		wait = max(wait, c.fetch(s, n, s.Kind == machine.PlainWrite))
	}
	return nanoseconds(c.step) + wait
}

func (c *caches) line(number uintptr) *line {
	l := c.lines[number]
	if l == nil {
		l = new(line)
		c.lines[number] = l
	}
	return l
}

// fetch returns how long a step waits for a line.
func (c *caches) fetch(s machine.Step, number uintptr, toWrite bool) machine.Time {
	l, mine, word := c.line(number), only(s.Goroutine), s.Goroutine/64
	if l.cores == (coreSet{}) {
		l.cores = mine
	}
	if l.cores == mine || !toWrite && l.cores[word]&mine[word] != 0 {
		return 0
	}
	arrival := max(s.At, l.busyUntil) + nanoseconds(c.move)
	if l.cores[word] |= mine[word]; toWrite {
		l.cores, l.busyUntil = mine, arrival
	}
	c.profile.add(s, "its cache line", arrival-s.At)
	return arrival - s.At
}
