package main

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/percore/percore/tests/sim/machine"
)

// maxSteps is far more than any scenario needs, so reaching it is a livelock.
const maxSteps = 1_000_000

// A trial is one run of a scenario.
//
// Its schedule comes from the costs that it gives the steps. Most take a few
// nanoseconds, so that goroutines run in step with each other. Now and then one
// stalls, as if its thread had lost its core: for about as long as a call of the library
// takes, or all the others' work, or a timeout.
//
// A scenario's own code is not swapped. So it runs in no time and is never
// interrupted, and its goroutines can share their records without a lock.
type trial struct {
	seed   uint64
	random *rand.Rand
	procs  int

	stallEvery   int           // steps, on average
	longestStall time.Duration // a scenario with short, repeating timers lowers it
	stalledUntil time.Duration // when the last of the stalls so far ends
	calm         bool          // nobody stalls or moves, for setting up and for checks that take time
	moments      int

	// Others can seldom tell apart the plain steps under a mutex, so stalls are better spent
	// elsewhere. Some trials have them there too, in case it is the wrong mutex.
	distrustsLocks bool

	afterwards func() error // a check to make once the machine has stopped
	trace      *trace       // nil unless this is a replay
	traceFrom  int          // the first step to trace
	steps      int
	digest     uint64 // of the steps
}

func newTrial(seed uint64) *trial {
	t := &trial{seed: seed, random: rand.New(rand.NewPCG(seed, 0)), calm: true, longestStall: slices.Max(stalls)}
	t.procs, t.stallEvery = oneOf(t, 1, 2, 2, 3, 4), oneOf(t, 10, 30, 100, 300, 1000)
	t.distrustsLocks = t.oneIn(4)
	return t
}

func (t *trial) run(s scenario) error {
	cfg := machine.Config{Procs: t.procs, Cost: t.cost, Random: t.random, MaxSteps: maxSteps}
	if t.trace != nil {
		cfg.Trace = func(s machine.Step) {
			if t.steps >= t.traceFrom {
				t.trace.add(s)
			}
		}
	}
	if err := machine.Run(cfg, func() { s.run(t) }); err != nil {
		return err
	}
	if t.steps < 20 {
		return errors.New("the library took no steps: it was built without the overlay, so use go run ./tests/sim")
	}
	if t.afterwards != nil {
		return t.afterwards()
	}
	return nil
}

var stalls = []time.Duration{
	200 * time.Nanosecond, 200 * time.Nanosecond, 2 * time.Microsecond, 2 * time.Microsecond, 2 * time.Microsecond,
	50 * time.Microsecond, 50 * time.Microsecond, 50 * time.Microsecond, 5 * time.Millisecond, 3 * time.Second,
}

func (t *trial) cost(s machine.Step) machine.Time {
	t.steps++
	t.digest = t.digest*31 + uint64(s.Goroutine)<<8 + uint64(s.Kind)
	isPlain := s.Kind == machine.PlainRead || s.Kind == machine.PlainWrite
	if s.Name == "Pin" && !t.calm && t.oneIn(8) {
		machine.MoveTo(t.random.IntN(t.procs))
	}
	switch {
	case isPlain && s.Guarded && !t.distrustsLocks:
		return 0
	case t.calm || s.Kind == machine.PlainRead && !t.oneIn(4):
		return machine.Nanosecond
	case t.oneIn(t.stallEvery):
		stall := 1 + machine.Time(t.random.Int64N(int64(machine.Span(min(oneOf(t, stalls...), t.longestStall)))))
		t.stalledUntil = max(t.stalledUntil, time.Duration((s.At+stall)/machine.Nanosecond))
		return stall
	}
	return machine.Time(1+t.random.IntN(8)) * machine.Nanosecond
}

// together runs its functions on a goroutine each, under a random schedule.
func (t *trial) together(actors ...func()) {
	t.calm = false
	var wg machine.WaitGroup
	for _, act := range actors {
		wg.Go(act)
	}
	wg.Wait()
	t.calm = true
}

// outlastStalls sleeps until the library's own goroutines have come out of any stall.
func (t *trial) outlastStalls() {
	machine.Sleep(max(t.stalledUntil-machine.Elapsed(), 0) + 100*time.Microsecond)
}

// pause lets up to so much time pass, and often far less.
func (t *trial) pause(longest time.Duration) {
	machine.Sleep(time.Duration(t.random.Int64N(1 + int64(longest)>>t.random.IntN(6))))
}

// A moment orders what a scenario sees. Zero is no moment.
type moment int

// An interval is the time of a call. Its end is zero while the call runs.
type interval struct{ start, end moment }

func (i interval) endedBefore(m moment) bool { return i.end != 0 && i.end < m }

func (t *trial) now() moment {
	t.moments++
	return moment(t.moments)
}

// time names a call in the trace, and records its interval.
func (t *trial) time(name string, when *interval, call func()) {
	machine.Note(name)
	*when = interval{start: t.now()}
	call()
	when.end = t.now()
}

func (t *trial) oneIn(n int) bool { return t.random.IntN(n) == 0 }

// between returns a number from least to most.
func (t *trial) between(least, most int) int { return least + t.random.IntN(most-least+1) }

func oneOf[T any](t *trial, choices ...T) T { return choices[t.random.IntN(len(choices))] }

// repeatedly returns a function that calls act so many times.
func repeatedly(n int, act func()) func() {
	return func() {
		for range n {
			act()
		}
	}
}

func check(holds bool, format string, args ...any) {
	if !holds {
		machine.Failf(format, args...)
	}
}
