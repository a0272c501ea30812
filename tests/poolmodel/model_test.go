package poolmodel

import (
	"flag"
	"os"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line overrides it
		panic(err)
	}
	os.Exit(m.Run())
}

// A model knows what may be idle. On one processor it is exact, but for which
// objects a limit refuses or ageing takes; it learns their number from Stats.
type model struct {
	pool    *pool.Pool[int]
	local   *pool.Local[int]
	offered map[int]int // the multiset of what was Put and has not come back
	idle    int         // how many of them the pool still has
	made    int         // New calls; New returns -made
}

func refuses(x int) bool { return x%7 == 0 }

func newModel(t *rapid.T) *model {
	m := &model{offered: map[int]int{}}
	m.pool = &pool.Pool[int]{
		New:     func() int { m.made++; return -m.made },
		MaxIdle: rapid.SampledFrom([]int{0, 0, 5, 40, 2000}).Draw(t, "MaxIdle"),
	}
	m.pool.KeepIdle = rapid.IntRange(0, 5).Draw(t, "KeepIdle")
	if rapid.Bool().Draw(t, "Reset") {
		m.pool.Reset = func(x int) (int, bool) { return x, !refuses(x) }
	}
	m.local = m.pool.Local()
	return m
}

func (m *model) got(t *rapid.T, x int) {
	if x >= 0 {
		if m.offered[x]--; m.offered[x] < 0 {
			t.Fatalf("got %d, which is not idle", x)
		}
	}
}

// offer returns values to Put, and how many of them Reset will keep.
func (m *model) offer(t *rapid.T) (values []int, kept int) {
	first := rapid.IntRange(0, 50).Draw(t, "first")
	for i := range count(t) {
		x := (first + i) % 300
		if values = append(values, x); m.pool.Reset == nil || !refuses(x) {
			m.offered[x]++
			kept++
		}
	}
	return values, kept
}

// count reaches far enough to open and deepen the private stack.
func count(t *rapid.T) int {
	return rapid.SampledFrom([]int{0, 1, 2, 3, 8, 17, 70, 300, 1500}).Draw(t, "count")
}

// expect runs call, and checks how it moves the counts.
func (m *model) expect(t *rapid.T, gets, puts, kept int, call func()) {
	want := m.pool.Stats()
	hits := min(gets, m.idle)
	if m.pool.MaxIdle > 0 {
		kept = min(kept, m.pool.MaxIdle-m.idle)
	}
	call()
	got := m.pool.Stats()
	if short := int(got.Refused-want.Refused) - (puts - kept); short > 0 && short <= m.pool.MaxIdle/8 {
		kept -= short // private places that a batch passed by
	}
	m.idle += kept - hits
	want.Hits += uint64(hits)
	want.Misses += uint64(gets - hits)
	want.Puts += uint64(puts)
	want.Refused += uint64(puts - kept)
	if want.Idle = m.idle; got != want {
		t.Fatalf("Stats = %+v, want %+v", got, want)
	}
}

func (m *model) actions() map[string]func(*rapid.T) {
	p := m.pool
	return map[string]func(*rapid.T){
		"Get": func(t *rapid.T) {
			n, made := count(t), m.made
			missing := max(0, n-m.idle)
			m.expect(t, n, 0, 0, func() {
				for range n {
					m.got(t, p.Get())
				}
			})
			if m.made != made+missing {
				t.Fatalf("%d New calls, want %d", m.made-made, missing)
			}
		},
		"GetIdle": func(t *rapid.T) {
			want := m.idle > 0
			m.expect(t, 1, 0, 0, func() {
				if x, ok := p.GetIdle(); ok != want || x < 0 {
					t.Fatalf("GetIdle = %d, %v", x, ok)
				} else if ok {
					m.got(t, x)
				}
			})
		},
		"GetMany": func(t *rapid.T) {
			dst := make([]int, count(t))
			m.expect(t, len(dst), 0, 0, func() { p.GetMany(dst) })
			for _, x := range dst {
				m.got(t, x)
			}
		},
		"Put": func(t *rapid.T) {
			values, kept := m.offer(t)
			m.expect(t, 0, len(values), kept, func() {
				for _, x := range values {
					p.Put(x)
				}
			})
		},
		"PutMany": func(t *rapid.T) {
			values, kept := m.offer(t)
			m.expect(t, 0, len(values), kept, func() { p.PutMany(values) })
		},
		"Local.Put and Flush": func(t *rapid.T) {
			values, kept := m.offer(t)
			m.expect(t, 0, kept, kept, func() {
				for _, x := range values {
					m.local.Put(x)
				}
				m.local.Flush()
			})
		},
		"Local.Get": func(t *rapid.T) {
			m.expect(t, 1, 0, 0, func() { m.got(t, m.local.Get()) })
		},
		"Clear": func(*rapid.T) {
			p.Clear()
			clear(m.offered)
			m.idle = 0
		},
		"collect": func(t *rapid.T) {
			n := rapid.IntRange(1, 4).Draw(t, "collections")
			ticktest.Collect(n)
			idle, floor := p.Stats().Idle, min(m.idle, p.KeepIdle)
			if idle > m.idle || idle < floor || n >= 4 && idle > p.KeepIdle {
				t.Fatalf("%d collections left %d of %d", n, idle, m.idle)
			}
			m.idle = idle
		},
	}
}

func TestAgainstMultiset(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ticktest.Manual(t)
	rapid.Check(t, func(t *rapid.T) { t.Repeat(newModel(t).actions()) })
}
