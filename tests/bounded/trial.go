package bounded

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/percore/percore/pool"
)

const (
	clients       = 4
	enoughObjects = 40 // clients stop here, well within the 64 that the model can hold
)

// A span runs between two readings of a trial's clock.
type span struct{ start, end int64 }

// A trial is one pool, and the history of what its clients and hooks saw.
type trial struct {
	*pool.Bounded[int]
	clock, objects atomic.Int64

	// Each goroutine writes to slots of its own, so that recording orders nothing.
	steps       [1 << 10]porcupine.Operation
	calls       [1 << 8]span
	destroys    [64]span // by object
	used, timed atomic.Int64
}

func (r *trial) now() int64 { return r.clock.Add(1) }

func (r *trial) record(when span, c step) {
	r.steps[r.used.Add(1)-1] = porcupine.Operation{Input: c, Call: when.start, Return: when.end}
}

func (r *trial) recordNow(c step) {
	now := r.now()
	r.record(span{now, now}, c)
}

type callStartKey struct{}

// time runs one call of the pool, with a context that tells New when it began.
func (r *trial) time(call func(context.Context)) span {
	start := r.now()
	call(context.WithValue(context.Background(), callStartKey{}, start))
	when := span{start, r.now()}
	r.calls[r.timed.Add(1)-1] = when
	return when
}

// newTrial chooses the settings by the low bits of seed.
func newTrial(seed uint64) *trial {
	r := new(trial)
	slow := func() {
		if seed&1 != 0 {
			runtime.Gosched()
		}
	}
	cfg := pool.BoundedConfig[int]{
		Max: firstMax,
		New: func(ctx context.Context) (int, error) {
			o := int(r.objects.Add(1) - 1)
			r.record(span{ctx.Value(callStartKey{}).(int64), r.now()}, step{kind: create, object: o})
			runtime.Gosched()
			return o, nil
		},
		Destroy: func(o int) {
			start := r.now()
			slow()
			if r.destroys[o] != (span{}) {
				r.recordNow(step{kind: free, object: o}) // a second time, which no order explains
			}
			r.destroys[o] = span{start, r.now()}
		},
	}
	if seed&1 != 0 {
		cfg.Reset = func(o int) (int, bool) { slow(); return o, true }
	}
	if seed&2 != 0 {
		var checks atomic.Int64
		cfg.Check = func(_ context.Context, o int, _ time.Duration) error {
			if slow(); checks.Add(1)%5 != 0 {
				return nil
			}
			r.recordNow(step{kind: reject, object: o})
			return errors.New("unfit")
		}
	}
	if seed&12 == 12 {
		cfg.NewTimeout = time.Hour
		r.recordNow(step{kind: beginAside})
	}
	var err error
	if r.Bounded, err = pool.NewBounded(cfg); err != nil {
		panic(err)
	}
	return r
}

// act makes one random call, and ends the leases that it gets.
func (r *trial) act(random *rand.Rand) {
	switch n := random.IntN(48); {
	case n < 1:
		r.record(r.time(func(context.Context) { _ = r.Close() }), step{kind: closePool})
	case n < 3:
		r.record(r.time(func(context.Context) { r.Clear() }), step{kind: clearPool})
	case n < 6:
		limit := 1 + random.IntN(3)
		r.record(r.time(func(context.Context) { _ = r.SetMax(limit) }), step{kind: setMax, n: limit})
	case n < 9:
		r.sweep(random)
	case n < 13:
		r.recordNow(step{kind: beginAside})
		leases := r.borrow(getMany, 2, r.GetMany)
		r.recordNow(step{kind: endAside})
		r.giveBack(random, leases)
	case n < 19:
		r.giveBack(random, r.borrow(getIdle, 1, intoSlice(r.GetIdle)))
	case n < 33:
		r.giveBack(random, r.borrow(tryGet, 1, intoSlice(r.TryGet)))
	default:
		r.giveBack(random, r.borrow(get, 1, intoSlice(r.Get)))
	}
}

type getter func(context.Context, []pool.Lease[int]) error

func intoSlice(get func(context.Context) (pool.Lease[int], error)) getter {
	return func(ctx context.Context, dst []pool.Lease[int]) (err error) {
		dst[0], err = get(ctx)
		return err
	}
}

func (r *trial) borrow(how kind, n int, get getter) []pool.Lease[int] {
	leases := make([]pool.Lease[int], n)
	var err error
	when := r.time(func(ctx context.Context) { err = get(ctx, leases) })
	if err != nil {
		r.record(when, step{kind: how, n: n, err: err})
		return nil
	}
	for _, l := range leases {
		r.record(when, step{kind: take, object: l.Value()})
	}
	return leases
}

func (r *trial) giveBack(random *rand.Rand, leases []pool.Lease[int]) {
	for _, l := range leases {
		if random.IntN(2) == 0 {
			runtime.Gosched()
		}
		o, how, end := l.Value(), release, l.Release
		switch random.IntN(12) {
		case 0:
			how, end = discard, l.Discard
		case 1:
			how, end = detach, func() { l.Detach() }
		}
		r.record(r.time(func(context.Context) { end() }), step{kind: how, object: o})
	}
}

// sweep records each object in keep as a short lease.
func (r *trial) sweep(random *rand.Rand) {
	verdicts := map[int64]step{} // by the time of the call of keep
	when := r.time(func(context.Context) {
		r.Sweep(func(o int) bool {
			runtime.Gosched()
			verdict := []kind{release, release, discard}[random.IntN(3)]
			verdicts[r.now()] = step{kind: verdict, object: o}
			return verdict == release
		})
	})
	for shown, verdict := range verdicts {
		r.record(span{when.start, shown - 1}, step{kind: take, object: verdict.object})
		r.record(span{shown, when.end}, verdict)
	}
}

// history returns all the steps, once the pool has shut down. Destroy is not told
// whose call it serves, so its steps may reach over any call that was running.
func (r *trial) history() []porcupine.Operation {
	for o, destroy := range r.destroys[:r.objects.Load()] {
		if destroy == (span{}) {
			continue
		}
		widest := destroy
		for _, call := range r.calls[:r.timed.Load()] {
			if call.start < destroy.start && destroy.end < call.end {
				widest = span{min(widest.start, call.start), max(widest.end, call.end)}
			}
		}
		r.record(span{widest.start, destroy.start}, step{kind: retire, object: o})
		r.record(span{destroy.end, widest.end}, step{kind: free, object: o})
	}
	return r.steps[:r.used.Load()]
}

// A History is what the clients and hooks of one pool saw.
type History []porcupine.Operation

// Record has some clients make so many random calls each, up to 12, and shuts the
// pool down. The seed chooses the calls and the pool's settings.
func Record(seed uint64, turns int) History {
	r := newTrial(seed)
	var wg sync.WaitGroup
	for id := range uint64(clients) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(seed, id))
			for turn := 0; turn < turns && r.objects.Load() < enoughObjects; turn++ {
				r.act(random)
			}
		})
	}
	wg.Wait()
	r.record(r.time(func(ctx context.Context) { _ = r.Shutdown(ctx) }), step{kind: closePool}) // hangs if a place is lost
	return r.history()
}

// Check returns an error, with the steps, if no order of them fits the model.
func (h History) Check() error {
	if porcupine.CheckOperations(model, h) {
		return nil
	}
	slices.SortFunc(h, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
	var steps strings.Builder
	for _, op := range h {
		fmt.Fprintf(&steps, "\n\t%3d-%3d %+v", op.Call, op.Return, op.Input)
	}
	return fmt.Errorf("no order of these steps fits the model:%s", &steps)
}
