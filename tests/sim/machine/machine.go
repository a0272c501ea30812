// Package machine is a simulated computer for Go code. Package swap rewrites that
// code to use this package's goroutines, atomics, mutexes, channels and clock.
//
// Only one simulated goroutine really runs at a time. Each has a clock of its own,
// which every step (an access to memory, for the most part) moves on by whatever
// [Config.Cost] says. The next step is always that of the goroutine whose clock is
// furthest behind. So the costs alone decide the schedule: random ones explore
// interleavings, and realistic ones predict speed. The same costs and the same
// Config.Random give the same run.
//
// Memory is sequentially consistent, and every goroutine has a core to itself. The
// processors of Config.Procs are only the numbers that pinning hands out.
//
// There is one machine in a process. Outside [Run], steps take no time.
package machine

import (
	"container/heap"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"
)

// Time is simulated time, in picoseconds: a step takes less than a nanosecond.
type Time int64

// Nanosecond is a thousand units of Time.
const Nanosecond Time = 1000

// Span converts a duration.
func Span(d time.Duration) Time { return Time(d) * Nanosecond }

// Config describes one run.
type Config struct {
	Procs    int             // what GOMAXPROCS and NumCPU return
	Cost     func(Step) Time // how long a step takes
	Random   *rand.Rand      // chooses among a select's ready cases, and serves rand.N
	MaxSteps int             // more than these is a failure to make progress; 0: no limit
	Trace    func(Step)      // if set, is told of each step
}

// A goroutine is running, or waits for its turn in machine.events, or is blocked.
type goroutine struct {
	id     int
	clock  Time
	turn   event
	resume func() (struct{}, bool)
	pause  func(struct{}) bool
	done   bool

	blockedIn string // what it is blocked in; empty if it is not
	blockedAt string // the place in the source, if the run is traced

	processor int // the one that it is pinned to, or will try first
	pinned    bool
	mutexes   int // that it holds
}

type machine struct {
	Config
	now        Time // of the latest step or timer
	events     events
	scheduled  int // events so far, to order those of one instant
	steps      int
	running    *goroutine
	goroutines []*goroutine
	alive      int
	failure    error

	processors processors
	mutexes    map[*Mutex][]*goroutine // those that are parked on each
	selects    []*selection            // the ones that are blocked
	garbage    garbage
}

// m is the machine, during Run.
var m *machine

// Run runs main, and returns when all goroutines have ended. It fails if one calls
// Failf or panics, breaks a rule of the runtime's, or can never go on. A failed run's
// goroutines are never ended, so a process should not make many such runs.
func Run(cfg Config, main func()) error {
	for _, zero := range globals {
		zero()
	}
	m = &machine{Config: cfg, mutexes: map[*Mutex][]*goroutine{}}
	m.processors.taken = make([]bool, cfg.Procs)
	defer func() { m = nil }()
	start(main)
	for m.alive > 0 && m.failure == nil {
		if len(m.events) == 0 {
			return errors.New("deadlock:" + describeBlocked())
		}
		next := heap.Pop(&m.events).(*event)
		if m.now = next.at; next.timer != nil {
			next.timer()
			continue
		}
		m.running = next.goroutine
		m.running.resume()
		m.running = nil
	}
	return m.failure
}

// Failf ends the run. It does not panic, since the code under test recovers panics.
func Failf(format string, args ...any) {
	m.failure = fmt.Errorf(format, args...)
	m.running.pause(struct{}{})
}

// globals zero the swapped code's variables, so that no run depends on an earlier one.
var globals []func()

// ZeroForEachRun registers a package-level variable that has no initialiser.
func ZeroForEachRun[T any](v *T) {
	globals = append(globals, func() { *v = *new(T) })
}

// Goroutine returns the number of the one that is running.
func Goroutine() int { return m.running.id }

// Go is the go statement.
func Go(f func()) {
	step(Signal, "go", 0, 0)
	start(f)
}

// Go1 is the go statement for a function of one argument.
func Go1[A any](f func(A), a A) { Go(func() { f(a) }) }

// Go2 is the go statement for a function of two.
func Go2[A, B any](f func(A, B), a A, b B) { Go(func() { f(a, b) }) }

func start(f func()) {
	g := &goroutine{id: len(m.goroutines), processor: len(m.goroutines) % m.Procs}
	g.resume, _ = iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			if v := recover(); v != nil {
				m.failure = fmt.Errorf("goroutine %d panicked: %v\n%s", g.id, v, debug.Stack())
			}
			g.done = true
			m.alive--
		}()
		g.pause = pause
		f()
	})
	m.goroutines = append(m.goroutines, g)
	m.alive++
	wake(g)
}

// awaitTurn returns when nothing else is due before the running goroutine.
func awaitTurn() {
	g := m.running
	if len(m.events) > 0 && m.events[0].at < g.clock {
		g.queueTurn()
		g.pause(struct{}{})
	}
	m.now = g.clock
}

// block stops the running goroutine until another wakes it.
func block(in string) {
	g := m.running
	mustNotBePinned(in)
	if g.blockedIn = in; m.Trace != nil {
		g.blockedAt = place()
	}
	g.pause(struct{}{})
}

// wake lets a new or blocked goroutine run, after the cost of a WakeUp.
func wake(g *goroutine) {
	g.blockedIn, g.clock = "", max(g.clock, m.now)
	g.clock += m.Cost(Step{Goroutine: g.id, At: g.clock, Kind: WakeUp})
	g.queueTurn()
}

func describeBlocked() string {
	var text strings.Builder
	for _, g := range m.goroutines {
		if !g.done && g.blockedIn != "" {
			fmt.Fprintf(&text, "\n\tgoroutine %d is blocked in %s %s", g.id, g.blockedIn, g.blockedAt)
		}
	}
	return text.String()
}

// An event is a goroutine's turn, or a timer's.
type event struct {
	at        Time
	number    int
	goroutine *goroutine
	timer     func()
}

func (g *goroutine) queueTurn() {
	g.turn = event{at: g.clock, goroutine: g}
	schedule(&g.turn)
}

func schedule(e *event) {
	m.scheduled++
	e.number = m.scheduled
	heap.Push(&m.events, e)
}

// events is a heap, the earliest first.
type events []*event

func (h events) Len() int      { return len(h) }
func (h events) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h events) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].number < h[j].number
}
func (h *events) Push(e any) { *h = append(*h, e.(*event)) }
func (h *events) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
