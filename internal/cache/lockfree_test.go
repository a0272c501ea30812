package cache

import (
	"sync"
	"testing"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
)

// needsNoLock fails unless call finishes while every shelf is locked.
func needsNoLock(t *testing.T, k *core[int], call func()) {
	t.Helper()
	locked, done := make(chan struct{}), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		k.lockAll()
		defer k.unlockAll()
		close(locked)
		select {
		case <-done:
		case <-time.After(time.Minute): // only a failing test waits for this
			t.Error("the call waited for a shelf")
		}
	})
	<-locked
	call()
	close(done)
	wg.Wait()
}

func TestRefusalTakesNoLockWhileObjectsFade(t *testing.T) {
	const limit = 200
	m := newMachine(t, 64, Config{Quota: Quota{Budget: new(Budget), Limit: limit, Weight: 1}})
	for i := range limit {
		m.moveTo(i % 64)
		m.GiveOne(Item[int]{})
	}
	k := m.core.Load()
	if ticktest.Collect(2); k.fading.Load() == nil {
		t.Fatal("nothing fades")
	}
	needsNoLock(t, k, func() {
		for range 100 {
			m.GiveOne(Item[int]{})
		}
	})
	if st := m.Stats(); st.Refused != 100 || st.Idle != limit {
		t.Errorf("Stats = %+v, want 100 refused", st)
	}
}

func TestRepeatedMissTakesNoLock(t *testing.T) {
	m := newMachine(t, 64, Config{})
	for i := range 64 {
		m.moveTo(i)
		m.GiveOne(Item[int]{})
	}
	if n := m.Take(make([]Item[int], 65)); n != 64 {
		t.Fatalf("took %d of 64", n)
	}
	for range 2 * warmUp {
		m.TakeOne()
	}
	needsNoLock(t, m.core.Load(), func() { m.TakeOne(); m.Miss() })
}
