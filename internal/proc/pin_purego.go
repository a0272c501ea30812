//go:build purego

package proc

import (
	"runtime"
	"sync"

	"github.com/percore/percore/internal/race"
)

// Without the runtime's help, a number is a seat that a mutex guards.
type seat struct {
	sync.Mutex
	id int
	_  Pad
}

var seats = func() (s [256]*seat) {
	for id := range s {
		s[id] = &seat{id: id}
	}
	return s
}()

// lastSeat remembers, per processor, the seat that was last free. Everyone
// starts at seat 0 and moves on only after a collision, so a program uses no
// more seats than it has goroutines in flight.
var lastSeat sync.Pool

// Pin returns a small number that no other goroutine holds until Unpin.
func Pin() int {
	if race.Enabled { // sync.Pool forgets at random, and its edges would hide users' races
		race.Disable()
		defer race.Enable()
		return take(seats[0]).id
	}
	s, ok := lastSeat.Get().(*seat)
	if !ok {
		s = seats[0]
	}
	s = take(s)
	lastSeat.Put(s)
	return s.id
}

// take locks the first free seat from s onwards, or waits if all are taken.
func take(s *seat) *seat {
	if s.TryLock() {
		return s
	}
	n := min(runtime.GOMAXPROCS(0), len(seats))
	for range n {
		if s = seats[(s.id+1)%n]; s.TryLock() {
			return s
		}
	}
	s.Lock()
	return s
}

// Unpin gives back the number that Pin returned.
func Unpin(id int) {
	race.Disable()
	seats[id].Unlock()
	race.Enable()
}

// A seat's holder can sit through a stop-the-world, so a grace period waits
// for each seat instead.
func stopTheWorld() {}

func awaitSeats() {
	for _, s := range seats {
		s.Lock()
		s.Unlock() //nolint:staticcheck // having had the lock is the point
	}
}
