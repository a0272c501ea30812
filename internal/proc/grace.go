package proc

import (
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/race"
)

// A grace period is a stretch of time that no pinned section outlasts. Shut
// goroutines out of some per-processor state, take a Mark, and once a whole
// period has come after it, nobody is still inside. Garbage collections supply
// periods for free, because a pinned section cannot span a stop-the-world.
//
// Periods are numbered as they begin, and may overlap. begun is the latest number,
// and ended the highest that has ended. A Mark is a value of begun, so a period with
// a higher number began after it.
var begun, ended atomic.Uint64

// A Mark is a moment to count grace periods from.
type Mark uint64

// Now returns the current moment.
func Now() Mark { return Mark(begun.Load()) }

// Passed reports whether every section that was pinned at m is known to have ended.
func (m Mark) Passed() bool { return ended.Load() > uint64(m) }

// Await makes Passed true, by stopping the world if it has to. The caller
// must not be pinned.
func (m Mark) Await() {
	if m.Passed() {
		return
	}
	stopping.Lock()
	defer stopping.Unlock()
	if !m.Passed() {
		p := BeginGrace()
		stopTheWorld()
		p.End()
	}
}

// stopping lets callers of Await who come together share one stop.
var stopping sync.Mutex

// noted is what the last call of NoteCollections left.
var noted struct {
	sync.Mutex
	grace       Grace  // begun before collections was read; 0: there was no call
	collections uint64 // the runtime counts one while the world is stopped
}

// NoteCollections begins a grace period. It also ends the one that the previous call
// began, if a garbage collection has ended in between. The caller must be neither pinned
// nor hidden from the race detector, which has to see the runtime's lock on metrics.
func NoteCollections() {
	noted.Lock()
	defer noted.Unlock()
	next := BeginGrace()
	sample := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(sample)
	collections := sample[0].Value.Uint64()
	if noted.grace != 0 && collections > noted.collections {
		race.Disable()
		noted.grace.End()
		race.Enable()
	}
	noted.grace, noted.collections = next, collections
}

// A Grace is a grace period under way.
type Grace uint64

// BeginGrace starts a period. Its number is never zero.
func BeginGrace() Grace { return Grace(begun.Add(1)) }

// End ends the period. The world must have stopped since it began.
func (g Grace) End() {
	awaitSeats()
	for {
		last := ended.Load()
		if last >= uint64(g) || ended.CompareAndSwap(last, uint64(g)) {
			return
		}
	}
}
