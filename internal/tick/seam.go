package tick

import (
	"runtime"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

// AfterNextGC is for tests. It waits out any ticks that are running, and returns
// a function that reports whether those of the next collection have run.
//
//go:norace
func AfterNextGC() (caughtUp func() bool) {
	out, running := sentinelOut()
	for ; running; out, running = sentinelOut() {
		runtime.Gosched()
	}
	return func() bool {
		now, running := sentinelOut()
		return out == 0 || now != out && !running
	}
}

//go:norace
func sentinelOut() (out proc.Grace, running bool) {
	race.Disable()
	defer race.Enable()
	gc.Lock()
	defer gc.Unlock()
	return gc.grace, gc.watched && gc.grace == 0
}
