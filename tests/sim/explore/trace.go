package main

import (
	"fmt"
	"io"
	"time"

	"github.com/percore/percore/tests/sim/machine"
)

// A trace is the steps of a run. It leaves out the plain ones under a mutex, and
// counts a goroutine's repeats of one step, as in a busy wait.
type trace struct {
	lines  []*traceLine
	latest map[int]*traceLine // by goroutine
}

type traceLine struct {
	at          time.Duration
	goroutine   int
	name, place string
	repeats     int
}

func (t *trace) add(s machine.Step) {
	if s.Guarded && (s.Kind == machine.PlainRead || s.Kind == machine.PlainWrite) {
		return
	}
	line := &traceLine{time.Duration(s.At / machine.Nanosecond), s.Goroutine, s.Name, s.Place(), 1}
	if last := t.latest[s.Goroutine]; last != nil && last.name == line.name && last.place == line.place {
		last.repeats++
		return
	}
	if t.latest == nil {
		t.latest = map[int]*traceLine{}
	}
	t.lines, t.latest[s.Goroutine] = append(t.lines, line), line
}

// print writes the last so many lines, or all for 0.
func (t *trace) print(w io.Writer, last int) {
	lines := t.lines
	if last > 0 && len(lines) > last {
		fmt.Fprintln(w, "The last steps:")
		lines = lines[len(lines)-last:]
	}
	for _, l := range lines {
		fmt.Fprintf(w, "%14v  goroutine %-2d  %-32s %s", l.at, l.goroutine, l.place, l.name)
		if l.repeats > 1 {
			fmt.Fprintf(w, " (%d times)", l.repeats)
		}
		fmt.Fprintln(w)
	}
}
