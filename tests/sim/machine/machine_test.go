package machine

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func run(seed uint64, main func()) error {
	random := rand.New(rand.NewPCG(seed, 0))
	cost := func(Step) Time { return Time(1+random.IntN(100)) * Nanosecond }
	return Run(Config{Procs: 2, Cost: cost, Random: random, MaxSteps: 10_000}, main)
}

func together(f func()) {
	var wg WaitGroup
	wg.Go(f)
	wg.Go(f)
	wg.Wait()
}

func TestFailuresAreReported(t *testing.T) {
	for want, main := range map[string]func(){
		"deadlock": func() { Receive(make(chan int)) },
		"no progress": func() {
			for {
				Gosched()
			}
		},
		"panicked: on purpose":    func() { Go(func() { panic("on purpose") }) },
		"Mutex.Lock while pinned": func() { Pin(); new(Mutex).Lock() },
		"Pin while pinned":        func() { Pin(); Pin() },
		"unlocked mutex":          func() { new(Mutex).Unlock() },
	} {
		if err := run(1, main); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Run = %v, want %q", err, want)
		}
	}
}

func TestOnlyUnguardedUpdatesAreLost(t *testing.T) {
	lost := 0
	for seed := range uint64(50) {
		var (
			mu             Mutex
			plain, guarded int
			atomic         Int32
			byProcessor    [2]int
		)
		err := run(seed, func() {
			together(func() {
				*Update(&plain)++
				atomic.Add(1)
				mu.Lock()
				*Update(&guarded)++
				mu.Unlock()
				MoveTo(0)
				id := Pin()
				*Update(&byProcessor[id])++
				Unpin(id)
			})
		})
		if err != nil || guarded != 2 || atomic.Load() != 2 || byProcessor[0]+byProcessor[1] != 2 {
			t.Fatalf("seed %d: %v; the counts are %d, %d and %v", seed, err, guarded, atomic.Load(), byProcessor)
		}
		lost += 2 - plain
	}
	if lost == 0 || lost == 50 {
		t.Errorf("%d of 50 schedules lost an update", lost)
	}
}

func TestSendMeetsReceiveOrBothSeeTheTimeout(t *testing.T) {
	met := 0
	for seed := range uint64(100) {
		var sent, received bool
		err := run(seed, func() {
			ctx, cancel := WithTimeout(context.Background(), 150*time.Nanosecond)
			defer cancel()
			c := make(chan int)
			Go(func() { sent = Select(false, Sending(c, 7), Receiving(ctx.Done())).Index == 0 })
			if choice := Select(false, Receiving(c), Receiving(ctx.Done())); choice.Index == 0 {
				received = Received(c, choice) == 7
			} else if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				Failf("Err = %v", ctx.Err())
			}
		})
		if err != nil || sent != received {
			t.Fatalf("seed %d: %v; sent: %v, received: %v", seed, err, sent, received)
		}
		if sent {
			met++
		}
	}
	if met == 0 || met == 100 {
		t.Errorf("they met in %d of 100 schedules", met)
	}
}

func TestCollectWaitsForPinsAndTakesOnlyGarbage(t *testing.T) {
	cleaned := false
	err := run(1, func() {
		kept := new([64]byte)
		alive, dead := Make(kept), Make(new([64]byte))
		AddCleanup(new([64]byte), func(bool) { cleaned = true }, true)
		unpinned := false
		Go(func() {
			id := Pin()
			Spin(time.Second)
			Unpin(id)
			unpinned = true
		})
		Sleep(time.Millisecond)
		if Collect(); !unpinned || alive.Value() != kept || dead.Value() != nil {
			Failf("unpinned: %v, alive: %p, dead: %p", unpinned, alive.Value(), dead.Value())
		}
	})
	if err != nil || !cleaned {
		t.Errorf("Run = %v; cleaned: %v", err, cleaned)
	}
}
