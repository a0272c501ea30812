package machine

import (
	"fmt"
	"runtime"
	"strings"
)

// A Kind of step is what its cost depends on.
type Kind uint8

// The kinds up to CopyTo touch memory.
const (
	PlainRead   Kind = iota
	PlainWrite       // or a plain update, such as +=
	AtomicRead       // an atomic load
	AtomicWrite      // any other atomic operation, or one on a mutex or a channel
	CopyFrom         // the source of a copy
	CopyTo           // its destination
	Call             // a cheap call of the runtime: pinning, yielding, or setting a timer
	ReadClock
	Signal // waking or starting another goroutine
	WakeUp // being woken or started
)

// A Step is one indivisible thing that a goroutine does. It takes effect at its start.
type Step struct {
	Goroutine  int // counted from 0, in the order of their start
	At         Time
	Kind       Kind
	Name       string // such as "CompareAndSwap"
	Addr, Size uintptr
	Guarded    bool // the goroutine holds a mutex, and is not pinned
}

// Place returns the file and line of the step. Call it from Config.Cost or Config.Trace.
func (Step) Place() string { return place() }

// step waits for the running goroutine's turn. The caller then does what the step
// stands for, before any other goroutine runs.
func step(kind Kind, name string, addr, size uintptr) {
	if m == nil || m.running == nil {
		return
	}
	awaitTurn()
	charge(kind, name, addr, size)
}

// charge is a step that no other goroutine's can come before.
func charge(kind Kind, name string, addr, size uintptr) {
	g := m.running
	s := Step{g.id, g.clock, kind, name, addr, size, g.mutexes > 0 && !g.pinned}
	if m.Trace != nil {
		m.Trace(s)
	}
	g.clock += m.Cost(s)
	if m.steps++; m.steps == m.MaxSteps {
		Failf("no progress after %d steps%s", m.steps, describeBlocked())
	}
}

// Note adds a line to the trace.
func Note(text string) {
	if m.Trace != nil {
		m.Trace(Step{Goroutine: m.running.id, At: m.now, Kind: Call, Name: text})
	}
}

// place names the caller of this package, by its file's directory and name. A busy
// wait is named by its caller.
func place() string {
	var calls [16]uintptr
	frames := runtime.CallersFrames(calls[:runtime.Callers(2, calls[:])])
	for inside, more := false, true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		path := strings.Split(f.File, "/")
		dir := path[max(0, len(path)-2)]
		if ours := dir == "machine" && !strings.HasSuffix(f.File, "_test.go") || dir == "spin"; ours {
			inside = inside || !strings.HasSuffix(f.Function, ".Place") && !strings.HasSuffix(f.Function, ".place")
		} else if inside {
			return fmt.Sprintf("%s/%s:%d", dir, path[len(path)-1], f.Line)
		}
	}
	return ""
}
