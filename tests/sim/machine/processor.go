package machine

import "runtime"

// processors says which processors have a pinned goroutine.
type processors struct {
	taken   []bool
	pinned  int
	waiting []*goroutine // for an Unpin
}

// GOMAXPROCS is runtime.GOMAXPROCS, for reading only.
func GOMAXPROCS(int) int { return m.Procs }

// NumCPU is runtime.NumCPU.
func NumCPU() int { return m.Procs }

// Gosched is runtime.Gosched. Nobody waits for a core here, so it is just a step.
func Gosched() {
	mustNotBePinned("Gosched")
	step(Call, "Gosched", 0, 0)
}

// N is rand.N.
func N[T ~int64](n T) T { return T(m.Random.Int64N(int64(n))) }

// MoveTo moves the running goroutine to another processor, unless it is pinned.
func MoveTo(processor int) {
	if g := m.running; g != nil && !g.pinned {
		g.processor = processor
	}
}

// Pin is the runtime's procPin. If another goroutine is pinned to the caller's
// processor, the caller moves to the next that is free. Others run while it is pinned,
// as they do on other cores.
func Pin() int {
	mustNotBePinned("Pin")
	step(Call, "Pin", 0, 0)
	g, p := m.running, &m.processors
	for p.pinned == m.Procs {
		awaitUnpin()
	}
	for p.taken[g.processor] {
		g.processor = (g.processor + 1) % m.Procs
	}
	p.taken[g.processor], g.pinned = true, true
	p.pinned++
	return g.processor
}

// Unpin is the runtime's procUnpin.
func Unpin(id int) {
	step(Call, "Unpin", 0, 0)
	g, p := m.running, &m.processors
	if !g.pinned || id != g.processor {
		Failf("Unpin(%d) without its Pin", id)
	}
	p.taken[id], g.pinned = false, false
	p.pinned--
	for _, waiter := range p.waiting {
		wake(waiter)
	}
	p.waiting = nil
}

func awaitUnpin() {
	m.processors.waiting = append(m.processors.waiting, m.running)
	block("a wait for a pinned goroutine")
	awaitTurn()
}

// ReadMemStats only stops the world, which is what the library calls it for.
func ReadMemStats(*runtime.MemStats) { stopTheWorld() }

// stopTheWorld returns at an instant when no goroutine is pinned.
func stopTheWorld() {
	mustNotBePinned("a stop of the world")
	step(Call, "stop the world", 0, 0)
	for m.processors.pinned > 0 {
		awaitUnpin()
	}
}

// mustNotBePinned fails where the runtime would, or could, end the program.
func mustNotBePinned(in string) {
	if m.running.pinned {
		Failf("%s while pinned", in)
	}
}
