package proc

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestStressPinIsExclusive(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	var inside [256]atomic.Bool
	var shared atomic.Bool
	var wg sync.WaitGroup
	for range 64 {
		wg.Go(func() {
			for range 5000 {
				id := Pin()
				if inside[id].Swap(true) {
					shared.Store(true)
				}
				inside[id].Store(false)
				Unpin(id)
			}
		})
	}
	if wg.Wait(); shared.Load() {
		t.Error("two goroutines held one number")
	}
}

func TestAwaitOutlastsPinnedSections(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for range 20 {
		var entered, left atomic.Bool
		go func() {
			id := Pin()
			for range 100_000 {
				entered.Store(true)
			}
			left.Store(true)
			Unpin(id)
		}()
		for !entered.Load() {
			runtime.Gosched()
		}
		m := Now()
		if m.Passed() {
			t.Fatal("a new mark has passed")
		}
		if m.Await(); !left.Load() || !m.Passed() {
			t.Fatal("Await returned early")
		}
	}
}
