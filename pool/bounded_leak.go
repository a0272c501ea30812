package pool

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

// leakFrames is how much of a Get's stack is kept. Each frame costs every Get time.
const leakFrames = 32

// A leakWatch reports the leases of one object that last too long.
//
// Release does not touch it, and a Get sets the alarm only if it is not set.
// When the alarm finds a later lease than the one that set it, it waits out the
// rest of that one's time. So a busy object costs one timer event per timeout.
type leakWatch struct {
	state   *atomic.Uint64 // the object's
	timeout time.Duration
	report  func(held time.Duration, stack string)

	mu    sync.Mutex // nests inside Bounded.mu
	alarm *alarm     // nil before the first lease
	armed bool

	// The latest lease.
	number uint64
	since  time.Time
	frames int
	stack  [leakFrames]uintptr

	_ proc.Pad
}

func newLeakWatch(state *atomic.Uint64, timeout time.Duration, report func(time.Duration, string)) *leakWatch {
	return &leakWatch{state: state, timeout: timeout, report: report}
}

// begin watches the lease that the caller is about to return.
func (w *leakWatch) begin(leaseNumber uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.number, w.since = leaseNumber, time.Now()
	w.frames = runtime.Callers(3, w.stack[:]) // from the caller of Bounded.lend
	switch {
	case w.alarm == nil:
		w.alarm = newAlarm(w.timeout, w.ring)
	case !w.armed:
		w.alarm.timer.Reset(w.timeout)
	}
	w.armed = true
}

func (w *leakWatch) ring() {
	w.mu.Lock()
	// The clock comes first, so that a lease which is still running has really lasted so long.
	held := time.Since(w.since)
	running := onLoan(w.state.Load(), w.number)
	w.armed = running && held < w.timeout
	if w.armed {
		w.alarm.timer.Reset(w.timeout - held)
	}
	stack, frames := w.stack, w.frames
	w.mu.Unlock()
	if running && held >= w.timeout {
		w.report(held, formatStack(stack[:frames]))
	}
}

// stop ends the watch on a retired object. A nil watch may be stopped.
func (w *leakWatch) stop() {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.alarm.stop()
	}
}

// formatStack lays out calls as a panic does: the function, then its place.
func formatStack(stack []uintptr) string {
	var text strings.Builder
	frames := runtime.CallersFrames(stack)
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		fmt.Fprintf(&text, "%s\n\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return text.String()
}
