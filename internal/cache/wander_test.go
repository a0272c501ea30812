package cache

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/percore/percore/internal/tick/ticktest"
)

func TestWanderingWorkKeepsItsBound(t *testing.T) {
	const processors, moves = 8, 24
	for _, collections := range []int{0, 1} {
		for _, held := range []int{1, 4, 100} {
			for _, gets := range []int{100, 3000, 40_000} {
				if Instrumented && gets > 3000 {
					continue
				}
				t.Run(fmt.Sprintf("collections=%d/held=%d/gets=%d", collections, held, gets), func(t *testing.T) {
					m := newMachine(t, processors, Config{})
					for move := range moves + 1 {
						m.visit(move%processors, gets, held)
						// sync.Pool leaves one object on each processor, and loses it to collections.
						bySyncPool := held + move
						if collections == 0 {
							bySyncPool = held + min(move, processors-1)
						}
						if limit := 2*bySyncPool + min((move+1)*gets/500, 65*processors); m.made > limit {
							t.Fatalf("%d objects made in %d moves, want at most %d", m.made, move, limit)
						}
						ticktest.Collect(collections)
					}
				})
			}
		}
	}
}

// A syncPoolModel counts the objects that sync.Pool would make with no collections. It
// has one private object for each processor, and shares the others.
type syncPoolModel struct {
	private      map[int]bool
	shared, made int
}

func (p *syncPoolModel) get(processor int) {
	switch {
	case p.private[processor]:
		p.private[processor] = false
	case p.shared > 0:
		p.shared--
	default:
		p.made++
	}
}

func (p *syncPoolModel) put(processor int) {
	if p.private[processor] {
		p.shared++
	}
	p.private[processor] = true
}

// Here work also moves while it holds objects, and holds a changing number.
func TestIrregularWorkKeepsItsBound(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			processors, most, stay := 2+rng.IntN(15), 1<<rng.IntN(8), 1<<rng.IntN(10)
			m, model := newMachine(t, processors, Config{}), syncPoolModel{private: map[int]bool{}}
			for on, held, gets := 0, 0, 0; gets < 20_000; {
				if rng.IntN(stay) == 0 {
					on = rng.IntN(processors)
				}
				m.moveTo(on)
				want := rng.IntN(most + 1)
				for ; held < want; held, gets = held+1, gets+1 {
					model.get(on)
					if !get(&m.Cache) {
						m.made++
					}
				}
				for ; held > want; held-- {
					model.put(on)
					put(&m.Cache)
				}
				if limit := 2*model.made + min(gets/500, 65*processors); m.made > limit {
					t.Fatalf("%d objects made in %d Gets, want at most %d", m.made, gets, limit)
				}
			}
		})
	}
}

func TestBusyStackHoldsTheWholeBurst(t *testing.T) {
	for _, held := range []int{1, 2, 3, 8, 30, maxDepth} {
		m := newMachine(t, 64, Config{})
		m.visit(5, (held+1)*callsPerPlace, held)
		for range 2 { // the depth comes back with the first burst after a tick
			if s := m.shards[5]; len(s.stack) != held || s.count() != held {
				t.Errorf("holding %d: %d objects in %d places", held, s.count(), len(s.stack))
			}
			ticktest.Collect(1)
			m.visit(5, held, held)
		}
	}
}
