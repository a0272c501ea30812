// Package ticktest lets tests step through garbage collections and their ticks.
package ticktest

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/percore/percore/internal/tick"
)

// Manual turns off automatic collections until the test ends.
func Manual(t testing.TB) {
	old := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(old) })
	Collect(1)
}

// Collect runs n collections, and waits for the ticks of each.
func Collect(n int) {
	for range n {
		caughtUp := tick.AfterNextGC()
		for runtime.GC(); !caughtUp(); {
			runtime.Gosched()
		}
	}
}
