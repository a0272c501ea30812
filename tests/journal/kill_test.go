//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	kills = flag.Int("kills", 300, "how many children TestStressKills kills")
	seed  = flag.Uint64("seed", 1, "of the children's settings and moments of death")

	constructors = []string{"NewWriter", "Open", "OpenFile"}
	modeNames    = slices.Sorted(maps.Keys(modes))
)

const livesPerHistory = 5

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomLife mostly keeps to the constructor and the mode. Its sizes differ from
// the last life's, so the journal grows and shrinks with records in it.
func randomLife(rng *rand.Rand, constructor, mode string) life {
	l := life{
		Constructor: constructor,
		Mode:        pick(rng, mode, mode, mode, pick(rng, modeNames...)),
		MaxBytes:    pick(rng, 8<<10, 100_000, 256<<10, 1<<20, 4<<20),
		SlabSize:    pick(rng, 0, 0, 0, 1000, 8<<10),
		MaxWrite:    pick(rng, 0, 0, 0, 1, 3000),
		Buffered:    rng.IntN(4) == 0,
		Hangs:       rng.IntN(8) == 0,
		Delay:       pick(rng, 0, 0, 100*time.Microsecond),
		Procs:       pick(rng, 1, 2, 4, 8, 8, 64),
		Goroutines:  2 + rng.IntN(maxGoroutines-1),
		Records:     maxRecords,
	}
	l.Longest, l.ProcsAtFirst = min(l.MaxBytes/2, 100_000), pick(rng, l.Procs, l.Procs, 1)
	if constructor != "OpenFile" && rng.IntN(6) == 0 {
		l.Constructor, l.Hangs = "Recover", false
	}
	return l
}

// histories runs so many, with every pair of constructor and mode in turn.
func histories(t *testing.T, n int, live func(h *history, rng *rand.Rand, next life)) {
	t.Run(fmt.Sprint("seed=", *seed), func(t *testing.T) {
		for i := range n {
			constructor, mode := constructors[i%len(constructors)], modeNames[i%len(modeNames)]
			t.Run(fmt.Sprint(i, "-", constructor, "-", mode), func(t *testing.T) {
				t.Parallel()
				h, rng := newHistory(t), rand.New(rand.NewPCG(*seed, uint64(i)))
				for range livesPerHistory {
					live(h, rng, randomLife(rng, constructor, mode))
				}
				if constructor == "OpenFile" {
					h.finish(constructor)
				} else {
					h.finish(pick(rng, constructor, "Recover"))
				}
			})
		}
	})
}

func TestStressKills(t *testing.T) {
	var mu sync.Mutex
	tally := map[string]int{}
	histories(t, (*kills+livesPerHistory-1)/livesPerHistory, func(h *history, rng *rand.Rand, l life) {
		l.Killed, l.CueAt = true, rng.IntN(maxRecords/2)
		l.KillDelay = time.Duration(rng.Int64N(int64(time.Millisecond) >> rng.IntN(6)))
		if rng.IntN(3) == 0 {
			l.CueAt = -1
		}
		_, err := os.Stat(life{Dir: h.dir}.journalPath())
		h.run(l)
		left, constructing := h.inspect(), l.Constructor != "Recover" && !h.ledgers[len(h.lives)-1].constructed.Load()
		mu.Lock()
		defer mu.Unlock()
		for what, is := range map[string]bool{
			"all": true, "constructing": constructing, "creating": constructing && err != nil,
			"recovering": left.recovering, "left-records": left.pending, "left-a-hole": left.hole, "cut-a-record": left.cut,
		} {
			if is {
				tally[what]++
			}
		}
	})
	t.Log("kills:", tally)
}

func TestRepeatedDeathsAtRandomSteps(t *testing.T) {
	histories(t, len(constructors)*len(modeNames), func(h *history, rng *rand.Rand, l life) {
		l.DieAtStep, l.Hangs, l.Records = 1+rng.IntN(60), false, 200
		h.run(l)
		h.inspect()
	})
}

func TestDeathAtEachStep(t *testing.T) {
	// Three slabs that nothing has been delivered from.
	backlog := life{
		Constructor: "NewWriter", MaxBytes: 8000, SlabSize: 1000, Hangs: true,
		Goroutines: 1, Records: 10, Crash: "SIGKILL",
	}
	for _, c := range []struct {
		name, constructor string
		maxBytes          int
	}{
		{"creating", "NewWriter", 8000}, {"creating", "OpenFile", 8000},
		{"recovering", "Open", 8000}, {"recovering", "Recover", 0},
		{"growing", "OpenFile", 100_000}, {"shrinking", "OpenFile", 1000},
	} {
		t.Run(c.name+"-"+c.constructor, func(t *testing.T) {
			t.Parallel()
			before := newHistory(t)
			before.run(backlog)
			left, err := os.ReadFile(before.lives[0].journalPath())
			before.must(err)
			step := 1
			for died := true; died; step++ {
				h := newHistory(t)
				if c.name != "creating" {
					h.lives, h.ledgers = slices.Clip(before.lives), slices.Clip(before.ledgers)
					h.must(os.WriteFile(life{Dir: h.dir}.journalPath(), left, 0o600))
				}
				died = h.run(life{
					Constructor: c.constructor, MaxBytes: c.maxBytes, SlabSize: 1000,
					Goroutines: 1, Records: 6, DieAtStep: step,
				})
				h.inspect()
				h.finish(c.constructor)
			}
			if step < 10 {
				t.Fatalf("the protocol had only %d steps", step)
			}
		})
	}
}

func TestLastRecordSurvivesEveryCrash(t *testing.T) {
	for crash := range crashes {
		for _, constructor := range constructors {
			for _, mode := range modeNames {
				t.Run(crash+"-"+constructor+"-"+mode, func(t *testing.T) {
					t.Parallel()
					h := newHistory(t)
					h.run(life{Constructor: constructor, Mode: mode, Procs: 4, ProcsAtFirst: 4, Goroutines: 4, Records: 24, Crash: crash})
					if !h.inspect().pending {
						t.Fatal("the crash left nothing to recover")
					}
					h.finish(constructor)
				})
			}
		}
	}
}
