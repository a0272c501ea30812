package pool_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/pool"
)

// A boundedChaos is a pool whose hooks dawdle, fail, panic and end their
// goroutines. It runs in a bubble, where all times are a few whole ticks, so that
// timers, deadlines and calls often fall on the same instant and race.
type boundedChaos struct {
	*boundedRig
	gets, newErrors atomic.Uint64

	mu     sync.Mutex
	random *rand.Rand
}

const (
	boundedTick     = time.Second
	boundedChaosMax = 4
)

func (c *boundedChaos) intN(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

func (c *boundedChaos) ticks() time.Duration { return time.Duration(c.intN(3)) * boundedTick }

// misbehave is the body of every hook.
func (c *boundedChaos) misbehave() error {
	time.Sleep(c.ticks())
	switch c.intN(16) {
	case 0:
		panic(errBoundedHook)
	case 1:
		runtime.Goexit()
	case 2, 3, 4:
		return errBoundedHook
	}
	return nil
}

// settings turns each optional one on or off by a bit of choice.
func (c *boundedChaos) settings(choice uint64) boundedConfig {
	cfg := boundedConfig{
		Max: boundedChaosMax,
		New: func(context.Context) (*boundedObject, error) {
			c.newErrors.Add(1)
			if err := c.misbehave(); err != nil {
				return nil, err
			}
			c.newErrors.Add(^uint64(0))
			return nil, nil
		},
		Destroy: func(*boundedObject) { _ = c.misbehave() },
	}
	for bit, set := range []func(){
		func() { cfg.NewTimeout = time.Hour },
		func() { cfg.MinAlive = 2 },
		func() { cfg.MaxLifetime = 8 * boundedTick },
		func() { cfg.IdleTimeout = boundedTick },
		func() {
			cfg.Check = func(_ context.Context, o *boundedObject, _ time.Duration) error { o.uses++; return c.misbehave() }
		},
		func() {
			cfg.Reset = func(o *boundedObject) (*boundedObject, bool) { o.uses++; return o, c.misbehave() == nil }
		},
	} {
		if choice>>bit&1 != 0 {
			set()
		}
	}
	return cfg
}

// call runs f, which a hook may cut short.
func (c *boundedChaos) call(f func() error) {
	var err error
	if value := boundedExit(func() { err = f() }); value != nil && value != errBoundedHook { //nolint:errorlint // a panic's value
		c.t.Errorf("panic: %v", value)
	}
	for _, expected := range []error{nil, errBoundedHook, pool.ErrClosed, pool.ErrExhausted, context.DeadlineExceeded} {
		if errors.Is(err, expected) {
			return
		}
	}
	if text := err.Error(); !strings.Contains(text, "whose Max is") && !strings.Contains(text, "ended its goroutine") {
		c.t.Error(err)
	}
}

func (c *boundedChaos) borrow() {
	ctx, leases := context.Background(), make([]boundedLease, 1)
	if c.intN(3) == 0 {
		ctx = boundedTimeout(c.t, boundedTick+c.ticks())
	}
	c.call(func() (err error) {
		switch c.intN(6) {
		case 0:
			leases[0], err = c.TryGet(ctx)
		case 1:
			leases[0], err = c.GetIdle(ctx)
		case 2, 3:
			leases = make([]boundedLease, 2+c.intN(2))
			err = c.GetMany(ctx, leases)
		default:
			leases[0], err = c.Get(ctx)
		}
		return err
	})
	for _, l := range leases {
		if l == (boundedLease{}) {
			continue
		}
		c.gets.Add(1)
		c.use(l, true)
		time.Sleep(c.ticks())
		c.call(func() error {
			switch c.intN(8) {
			case 0:
				l.Discard()
			case 1:
				c.detach(l)
			}
			l.Release()
			return nil
		})
	}
}

func (c *boundedChaos) manage() error {
	switch c.intN(5) {
	case 0:
		c.Clear()
	case 1, 2:
		return c.SetMax(2 + c.intN(boundedChaosMax-1))
	case 3:
		c.Sweep(func(o *boundedObject) bool { o.uses++; return c.misbehave() == nil })
	default:
		return c.Prewarm(boundedTimeout(c.t, time.Minute), 3)
	}
	return nil
}

// A lost wake-up or place leaves a Get or Shutdown waiting, which fails the test.
// The rig watches the cap and the owners.
func TestStressBoundedHooksMisbehaveWhileEverythingRaces(t *testing.T) {
	boundedProcs(t, 8)
	for seed := range uint64(512) {
		synctest.Test(t, func(t *testing.T) {
			c := &boundedChaos{random: rand.New(rand.NewPCG(seed, 0))}
			c.boundedRig = boundedStart(t, c.settings(seed))
			watchdog := time.AfterFunc(24*time.Hour, func() { panic(fmt.Sprintf("seed %d is stuck: %+v", seed, c.Stats())) })
			defer watchdog.Stop()
			var wg sync.WaitGroup
			for range 6 {
				wg.Go(func() {
					for range 10 {
						if c.borrow(); c.intN(3) == 0 {
							c.call(c.manage)
						}
						if err := c.CheckRules(); err != nil {
							t.Errorf("seed %d: %v", seed, err)
						}
					}
				})
			}
			switch end := time.Duration(c.intN(40)) * boundedTick; seed >> 6 & 3 {
			case 0:
				time.Sleep(end)
				c.call(c.Close)
			case 1:
				time.Sleep(end)
				c.call(func() error { return c.Shutdown(boundedTimeout(t, c.ticks())) })
			}
			wg.Wait()
			c.call(c.Close)
			boundedWantErr(t, c.Shutdown(t.Context()), nil)
			if st := c.Stats(); st.Gets != c.gets.Load() || st.NewErrors != c.newErrors.Load() || st.Creating != 0 {
				t.Errorf("seed %d: got %+v after %d leases and %d failures", seed, st, c.gets.Load(), c.newErrors.Load())
			}
		})
	}
}
