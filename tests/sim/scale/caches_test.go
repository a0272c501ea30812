package main

import (
	"testing"

	"github.com/percore/percore/tests/sim/machine"
)

func TestStepsPayForMovesOfTheirLine(t *testing.T) {
	c := &caches{costs: costs{step: 1, atomic: 5, copyLine: 2, move: 100}, lines: map[uintptr]*line{}}
	for _, s := range []struct {
		what       string
		goroutine  int
		at         machine.Time
		kind       machine.Kind
		addr, size uintptr
		want       machine.Time
	}{
		{"a new line", 1, 0, machine.AtomicWrite, 0, 8, 5},
		{"another word of it, from another core", 2, 1000, machine.PlainWrite, 56, 8, 101},
		{"a writer behind that one", 129, 1000, machine.AtomicWrite, 0, 8, 205},
		{"a reader", 1, 2000, machine.AtomicRead, 0, 8, 101},
		{"a reader beside that one", 2, 2000, machine.PlainRead, 0, 8, 101},
		{"the first again", 1, 3000, machine.PlainRead, 8, 8, 1},
		{"a write to a line that others have too", 1, 4000, machine.PlainWrite, 0, 8, 101},
		{"the next line", 2, 5000, machine.PlainWrite, 64, 8, 1},
		{"a copy over whole lines", 3, 6000, machine.CopyTo, 64, 128, 4},
		{"a copy that starts in its last", 1, 7000, machine.CopyTo, 160, 64, 102},
	} {
		step := machine.Step{Goroutine: s.goroutine, At: s.at * machine.Nanosecond, Kind: s.kind, Addr: s.addr, Size: s.size}
		if got := c.cost(step) / machine.Nanosecond; got != s.want {
			t.Errorf("%s costs %d ns, want %d", s.what, got, s.want)
		}
	}
}
