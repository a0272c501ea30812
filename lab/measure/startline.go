package measure

import (
	"sync/atomic"
	"time"
)

const (
	// A baton makes this many laps quickly only if its runners are on
	// separate cores: on a shared one, each pass waits for a time slice.
	warmUpLaps = 200
	// A busy machine may never give every runner a core.
	warmUpLimit = 30 * time.Millisecond
)

// A startLine holds goroutines back until some of them, the runners, are on a
// core each. The kernel often wakes a thread on its waker's core and takes
// milliseconds to move it, so a short round would otherwise see no contention.
type startLine struct {
	runners    int64
	startClock func()        // set before warmUp is closed
	deadline   time.Time     // the same
	warmUp     chan struct{} // releases the runners
	start      chan struct{} // releases the rest
	baton      atomic.Int64  // passes so far
	started    atomic.Bool
}

func newStartLine(runners int) *startLine {
	return &startLine{runners: int64(runners), warmUp: make(chan struct{}), start: make(chan struct{})}
}

// open lets the goroutines go. One of them calls startClock before any
// returns from wait.
func (l *startLine) open(startClock func()) {
	l.startClock, l.deadline = startClock, time.Now().Add(warmUpLimit)
	close(l.warmUp)
}

// wait returns to goroutine g once the clock is running.
func (l *startLine) wait(g int) {
	runner := int64(g)
	if runner >= l.runners {
		<-l.start
		return
	}
	<-l.warmUp
	if runner != 0 {
		for !l.started.Load() {
			l.pass(runner)
		}
		return
	}
	for l.baton.Load() < warmUpLaps*l.runners && time.Now().Before(l.deadline) {
		l.pass(runner)
	}
	l.startClock()
	close(l.start)
	l.started.Store(true)
}

// pass hands the baton on if runner has it.
func (l *startLine) pass(runner int64) {
	if l.baton.Load()%l.runners == runner {
		l.baton.Add(1)
	}
}
