package bounded_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/percore/percore/pool"
)

const clients, turns = 4, 12 // so at most 48 objects

// A client is one goroutine's part of a history.
type client struct {
	clock   *atomic.Int64
	history []porcupine.Operation
	made    bool // New ran during the current call
}

type clientKey struct{}

func (c *client) record(start int64, calls ...call) {
	end := c.clock.Add(1)
	for _, done := range calls {
		c.history = append(c.history, porcupine.Operation{Input: done, Call: start, Return: end})
	}
}

func (c *client) borrow(b *pool.Bounded[int], random *rand.Rand) {
	how, end := get, release
	borrow, giveBack := b.Get, pool.Lease[int].Release
	if random.IntN(2) == 0 {
		how, borrow = tryGet, b.TryGet
	}
	if random.IntN(6) == 0 {
		end, giveBack = discard, pool.Lease[int].Discard
	}

	c.made = false
	start := c.clock.Add(1)
	l, err := borrow(context.WithValue(context.Background(), clientKey{}, c))
	switch {
	case err != nil && c.made:
		c.record(start, call{kind: takePlace}, call{kind: how, err: err})
		return
	case err != nil:
		c.record(start, call{kind: how, err: err})
		return
	}
	object := l.Value()
	c.record(start, call{kind: how, object: object, fresh: c.made})
	if random.IntN(2) == 0 {
		runtime.Gosched()
	}
	start = c.clock.Add(1)
	giveBack(l)
	c.record(start, call{kind: end, object: object})
}

func run(t *testing.T, seed uint64) []porcupine.Operation {
	var clock, objects atomic.Int64
	cfg := pool.BoundedConfig[int]{Max: maxObjects, New: func(ctx context.Context) (int, error) {
		ctx.Value(clientKey{}).(*client).made = true
		runtime.Gosched()
		return int(objects.Add(1)), nil
	}}
	if seed%2 == 0 {
		cfg.Reset = func(o int) (int, bool) { runtime.Gosched(); return o, true }
		cfg.Destroy = func(int) { runtime.Gosched() }
	}
	b, err := pool.NewBounded(cfg)
	if err != nil {
		t.Fatal(err)
	}
	histories := make([][]porcupine.Operation, clients)
	var wg sync.WaitGroup
	for id := range clients {
		wg.Go(func() {
			c, random := client{clock: &clock}, rand.New(rand.NewPCG(seed, uint64(id)))
			for range turns {
				if random.IntN(clients*turns) == 0 {
					start := clock.Add(1)
					_ = b.Close()
					c.record(start, call{kind: closePool})
				}
				c.borrow(b, random)
			}
			histories[id] = c.history
		})
	}
	wg.Wait()
	return slices.Concat(histories...)
}

func TestStressHistoriesAreLinearizable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{2, 8} {
		runtime.GOMAXPROCS(procs)
		for seed := range uint64(1500) {
			if history := run(t, seed); !porcupine.CheckOperations(model, history) {
				slices.SortFunc(history, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
				for _, op := range history {
					t.Logf("%3d-%3d %+v", op.Call, op.Return, op.Input)
				}
				t.Fatalf("GOMAXPROCS %d, seed %d: no order of these calls fits the model", procs, seed)
			}
		}
	}
}
