package tick

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// An entry is what the runtime may hold of a Schedule.
type entry struct {
	schedule weak.Pointer[Schedule]
	next     *entry                     // in the list for the next collection
	timer    atomic.Pointer[time.Timer] // the latest real one
}

var gc struct {
	sync.Mutex
	due     *entry
	watched bool       // a sentinel is out, or its ticks are running
	grace   proc.Grace // names the sentinel that is out; 0: none
}

//go:norace
func afterGC(e *entry) {
	gc.Lock()
	defer gc.Unlock()
	e.next, gc.due = gc.due, e
	if !gc.watched {
		watch()
	}
}

// A sentinel is garbage from birth. It dies in the first collection that
// starts after it was made, so its life is a grace period.
type sentinel struct {
	grace proc.Grace
	_     *byte // keeps it out of the tiny allocator, whose objects die in groups
}

// watch sends out two sentinels, and the first to report counts. A finalizer
// waits for any blocked finalizer; a cleanup waits for blocked cleanups, and
// can be lost when GOMAXPROCS falls.
//
//go:norace
func watch() {
	gc.watched, gc.grace = true, proc.BeginGrace()
	runtime.SetFinalizer(&sentinel{grace: gc.grace}, (*sentinel).finalize)
	runtime.AddCleanup(new(sentinel), collected, gc.grace)
}

//go:norace
func (s *sentinel) finalize() { collected(s.grace) }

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
	for due != nil {
		e := due
		due, e.next = e.next, nil
		if s := e.schedule.Value(); s != nil {
			s.tick(0)
		}
	}

	// Only now, so that the next period covers all that these ticks did.
	gc.Lock()
	if gc.watched = false; gc.due != nil {
		watch()
	}
	gc.Unlock()
}
