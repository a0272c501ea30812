package tick

import (
	"runtime"
	"sync"
	"weak"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// gc lists the Schedules that tick after the next collection. Each is listed once,
// by whoever moved its state from stopped to armed.
var gc struct {
	sync.Mutex
	due     list
	watched bool       // a sentinel is out, or its ticks are running
	grace   proc.Grace // names the sentinel that is out; 0: none
}

// A list is a slice, because a linked one would give every collection an object
// to mark for each pool, one after the other.
type list []weak.Pointer[Schedule]

// add is append, except that the race detector does not see it copy the list.
//
//go:norace
func (l list) add(s weak.Pointer[Schedule]) list {
	if len(l) == cap(l) {
		l = l.resized()
	}
	return append(l, s)
}

// resized returns a copy of l with as much room again.
//
//go:norace
func (l list) resized() list {
	other := make(list, len(l), 2*len(l)+1)
	for i := range l { //nolint:staticcheck // the race detector would see copy
		other[i] = l[i]
	}
	return other
}

//go:norace
func (s *Schedule) wakeAfterGC() {
	if !s.state.CompareAndSwap(stopped, armed) {
		return
	}
	gc.Lock()
	defer gc.Unlock()
	if gc.due = gc.due.add(s.self); !gc.watched {
		watch()
	}
}

// A sentinel is garbage from birth. It dies in the first collection that
// starts after it was made, so its life is a grace period.
type sentinel struct {
	grace proc.Grace
	_     *byte // keeps it out of the tiny allocator, whose objects die in groups
}

// watch sends out two sentinels, one with a finalizer and one with a cleanup, and the
// first to report runs the ticks. Neither is reliable alone: a finalizer waits for any
// blocked finalizer; a cleanup waits for blocked cleanups, and can be lost when
// GOMAXPROCS falls. The caller holds gc's lock.
//
//go:norace
func watch() {
	gc.watched, gc.grace = true, proc.BeginGrace()
	runtime.SetFinalizer(&sentinel{grace: gc.grace}, (*sentinel).finalize)
	runtime.AddCleanup(new(sentinel), collected, gc.grace)
}

//go:norace
func (s *sentinel) finalize() { collected(s.grace) }

// collected runs the ticks of the collection that has taken a sentinel.
//
// While it runs them, no sentinel is out and gc.watched stays true. So a Wake only
// adds to gc.due, and no second run can begin. The next sentinel goes out after the
// last tick, so its life is a grace period for every gate that these ticks close.
//
//go:norace
func collected(grace proc.Grace) {
	race.Disable()
	defer race.Enable()

	gc.Lock()
	if grace != gc.grace {
		gc.Unlock()
		return
	}
	due := gc.due
	gc.due, gc.grace = nil, 0
	gc.Unlock()

	grace.End()
	again := due[:0]
	for _, listed := range due {
		if s := listed.Value(); s != nil && s.age() && s.state.CompareAndSwap(stopped, armed) {
			again = again.add(listed)
		}
	}
	if len(again) < len(due) { // the array's tail still holds the Schedules that have stopped
		again = again.resized()
	}

	gc.Lock()
	for _, woken := range gc.due {
		again = again.add(woken)
	}
	if gc.due, gc.watched = again, false; len(gc.due) > 0 {
		watch()
	}
	gc.Unlock()
}
