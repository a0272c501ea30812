// Package spin holds the library's busy waits. Each is stated in time, and turned
// into rounds of an empty loop by a measurement at start-up, so that it means
// the same on every machine.
package spin

import (
	"sync"
	"time"
)

const (
	// ForLock is how long a goroutine tries the mutex of a Writer or a Bounded
	// before it parks on it. That is longer than a change of slab or a hand-over
	// takes, and shorter than parking.
	ForLock = 4 * time.Microsecond

	// ForCommit is how long the output watches for a producer to finish its
	// record before it sleeps. A producer that is running needs far less.
	ForCommit = 4 * time.Microsecond

	// betweenLooks keeps a waiter from stealing the cache line that it watches.
	betweenLooks = 50 * time.Nanosecond
)

// BackOff is how long a producer stands aside when it keeps colliding with
// another: time for the other to write a few dozen records undisturbed. It is a
// variable only so that experiments can measure what the back-off is worth, and must
// not change while a Writer runs.
var BackOff = 2 * time.Microsecond

// roundsPerMicrosecond is measured during initialisation, because later callers
// may be in a testing/synctest bubble, whose clock stands still.
var roundsPerMicrosecond = calibrate()

// calibrate takes about 20 µs. An interruption only slows a sample down, so the
// fastest sample is the true one.
func calibrate() int {
	const samples, rounds = 3, 16_000
	const fastestRound, slowestRound = time.Microsecond * rounds / 8000, time.Microsecond * rounds / 100
	best := slowestRound
	for range samples {
		start := time.Now()
		loop(rounds)
		best = min(best, time.Since(start))
	}
	// A coarse clock reads zero.
	return int(rounds * time.Microsecond / max(best, fastestRound))
}

// loop is not inlined, so that the code that runs is the code that was timed.
//
//go:noinline
func loop(rounds int) {
	for range rounds {
		// Touch no memory.
	}
}

// For keeps the processor busy for about d.
func For(d time.Duration) { loop(rounds(d)) }

func rounds(d time.Duration) int {
	return int(d * time.Duration(roundsPerMicrosecond) / time.Microsecond)
}

// Lock takes mu, and spins for it before it parks. Left to itself, a sync.Mutex
// parks at once whenever other goroutines are ready to run.
func Lock(mu *sync.Mutex) {
	if !mu.TryLock() && !Until(ForLock, mu.TryLock) {
		mu.Lock()
	}
}

// Until calls done until it returns true, or about limit has passed. It reports
// whether done returned true.
func Until(limit time.Duration, done func() bool) bool {
	for ; limit > 0; limit -= betweenLooks {
		if done() {
			return true
		}
		For(betweenLooks)
	}
	return done()
}
