package cache

import (
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/tick/ticktest"
)

// hot returns a cache that only the test ages, and its one processor's shard,
// with a full stack.
func hot(t *testing.T) (*Cache[int], *shard[int]) {
	old := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
	c := new(Cache[int])
	c.Start(Config{IdleTimeout: time.Hour, Quota: Quota{Budget: new(Budget), Limit: 1 << 20, Weight: 1}})
	for range 5000 {
		c.GiveOne(Item[int]{Value: 1})
	}
	id := proc.Pin()
	s := c.shardOf(id)
	proc.Unpin(id)
	for s.canPush() {
		c.GiveOne(Item[int]{Value: 1})
	}
	if !s.isOpen() || s.count() <= freeDepth {
		t.Fatalf("the shard is not hot: gate %d, %d on the stack", s.gate.Load(), s.count())
	}
	return c, s
}

func checkBooks(t *testing.T, c *Cache[int], idle int) {
	t.Helper()
	st, budget := c.Stats(), c.core.Load().Quota.Budget
	if st.Idle != idle || budget.used.Load()-budget.reserved.Load() != int64(idle) {
		t.Errorf("Stats = %+v, %d paid for, %d reserved; want %d idle", st, budget.used.Load(), budget.reserved.Load(), idle)
	}
}

// A straggler found the gate open, and stopped until after it closed.
func TestStragglers(t *testing.T) {
	for name, finish := range map[string]func(*Cache[int], *shard[int]){
		"Get":    func(_ *Cache[int], s *shard[int]) { s.pop() },
		"Put":    func(_ *Cache[int], s *shard[int]) { s.pop(); s.push(2) },
		"deepen": func(c *Cache[int], s *shard[int]) { c.core.Load().deepen(s, 1) },
		"spill": func(c *Cache[int], s *shard[int]) {
			s.shelf.Lock()
			defer s.shelf.Unlock()
			c.spillStack(c.core.Load(), &s.shelf)
		},
	} {
		t.Run(name+" after Clear", func(t *testing.T) {
			if check.Enabled {
				t.Skip("in the checked build, Clear waits for stragglers")
			}
			c, s := hot(t)
			c.Clear()
			finish(c, s)
			if it, ok := c.TakeOne(); ok {
				t.Errorf("took %d", it.Value)
			}
			checkBooks(t, c, 0)
		})
		t.Run(name+" after a tick", func(t *testing.T) {
			c, s := hot(t)
			k := c.core.Load()
			k.Age()
			finish(c, s)
			if k.Age() {
				t.Error("an empty cache wants more ticks")
			}
			checkBooks(t, c, 0)
		})
	}
}

func TestOwnerReclaimsItsVictims(t *testing.T) {
	c, _ := hot(t)
	idle := c.Stats().Idle
	c.core.Load().Age()
	if n := c.Take(make([]Item[int], idle+1)); n != idle {
		t.Errorf("took %d of %d", n, idle)
	}
	checkBooks(t, c, 0)
}

// A late tick and a prompt one can both fall between two uses a cycle apart.
func TestTwoTicksWithoutACollectionEvictNothing(t *testing.T) {
	ticktest.Manual(t)
	var c Cache[int]
	c.Start(Config{})
	c.GiveOne(Item[int]{Value: 7})
	c.core.Load().Age()
	c.core.Load().Age()
	if it, ok := c.TakeOne(); !ok || it.Value != 7 {
		t.Errorf("TakeOne = %v, %v", it.Value, ok)
	}
}

func TestCollectedObjectsFreeTheirQuotaBeforeTheTick(t *testing.T) {
	ticktest.Manual(t)
	var c Cache[int]
	c.Start(Config{Quota: Quota{Budget: new(Budget), Limit: 1, Weight: 1}})
	k := c.core.Load()
	k.schedule.Init(neverAges{}, 0)
	c.GiveOne(Item[int]{})
	k.Age()
	k.Age()
	runtime.GC()
	if c.GiveOne(Item[int]{}); c.Stats() != (Stats{Puts: 2, Evicted: 1, Idle: 1}) {
		t.Errorf("Stats = %+v, want nothing refused", c.Stats())
	}
}

type neverAges struct{}

func (neverAges) Age() bool { return false }

func TestSplit(t *testing.T) {
	const n = 600
	for keep := range n {
		var s stack[int]
		var spare *chunk[int]
		for i := range n {
			s.push([]Item[int]{{Value: i}}, &spare)
		}
		rest := s.split(keep)
		if s.count() != keep || rest.count() != n-keep {
			t.Fatalf("split(%d) left %d and %d", keep, s.count(), rest.count())
		}
		rest.absorb(&s)
		for want := n - 1; want >= 0; want-- {
			var got [1]Item[int]
			if rest.pop(got[:], &spare) != 1 || got[0].Value != want {
				t.Fatalf("split(%d): popped %d, want %d", keep, got[0].Value, want)
			}
		}
	}
}

func TestLayout(t *testing.T) {
	var s shard[*int]
	if tail := unsafe.Sizeof(s) - unsafe.Offsetof(s.closedFor) - unsafe.Sizeof(s.closedFor); tail < proc.CacheLine {
		t.Errorf("%d bytes part a shard from its neighbour", tail)
	}
	if gap := unsafe.Offsetof(s.shelf) - unsafe.Offsetof(s.usage) - unsafe.Sizeof(s.usage); gap < proc.CacheLine {
		t.Errorf("%d bytes part a shard's private fields from its shelf", gap)
	}
	if private := unsafe.Offsetof(s.usage); !Instrumented && private > 64 {
		t.Errorf("the fast paths use %d bytes, more than one line", private)
	}
	if !Instrumented && unsafe.Sizeof(Item[byte]{}) != 1 {
		t.Error("Items needs an Item to be its Value")
	}
}
