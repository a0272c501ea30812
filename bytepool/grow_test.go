package bytepool_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/percore/percore/bytepool"
)

func TestGrowKeepsASliceThatHasRoom(t *testing.T) {
	var p bytepool.Pool
	b := make([]byte, 3, 10)
	for n := range 8 {
		if got := p.Grow(b, n); &got[0] != &b[0] || len(got) != 3 || cap(got) != 10 {
			t.Errorf("Grow(%d) changed the slice", n)
		}
	}
	if p.Grow(nil, 0) != nil {
		t.Error("Grow(nil, 0) made a slice")
	}
	wantStats(t, &p, bytepool.Stats{})
}

func TestGrowPutsTheSliceThatItLeaves(t *testing.T) {
	steady(t)
	p := &bytepool.Pool{Zero: true}
	for name, c := range map[string]struct {
		pool *bytepool.Pool
		grow func([]byte, int) []byte
	}{"Pool": {p, p.Grow}, "Default": {bytepool.Default(), bytepool.Grow}} {
		b := c.pool.Get(100)
		fill(b, 'x')
		puts := c.pool.Stats().Puts
		got := c.grow(b, 1000)
		if len(got) != 100 || cap(got) < 1100 || !holdsOnly(got, 'x') {
			t.Errorf("%s: length %d, capacity %d, content %q", name, len(got), cap(got), got)
		}
		if c.pool.Zero && !holdsOnly(got[100:cap(got)], 0) {
			t.Errorf("%s: the room is not zero", name)
		}
		if c.pool.Stats().Puts != puts+1 || &c.pool.Get(100)[0] != &b[0] {
			t.Errorf("%s: the old slice did not go back once", name)
		}
	}
}

func TestGrowKeepsAppendsLinear(t *testing.T) {
	const total = 200_000
	for _, maxSize := range []int{0, 10, 1000} {
		p := bytepool.Pool{MaxSize: maxSize}
		var b, want []byte
		copied := 0
		for i := range total {
			if len(b) == cap(b) {
				copied += len(b)
			}
			b, want = append(p.Grow(b, 1), byte(i)), append(want, byte(i))
		}
		if st := p.Stats(); !bytes.Equal(b, want) || copied > 2*total+maxSize || st.Puts != st.Hits+st.Misses-1 {
			t.Errorf("MaxSize %d: %d bytes copied, Stats = %+v; or the content differs", maxSize, copied, st)
		}
	}
}

func TestGrowPanicsLoseNothing(t *testing.T) {
	var p bytepool.Pool
	b := append(p.Get(64)[:0], "abc"...)
	for name, call := range map[string]func(){
		"negative":     func() { p.Grow(b, -1) },
		"overflow":     func() { p.Grow(b, math.MaxInt) },
		"nil receiver": func() { (*bytepool.Pool)(nil).Grow(b, 0) },
	} {
		if r := panicOf(call); r == nil || string(b) != "abc" || p.Stats().Puts != 0 {
			t.Errorf("%s: recovered %v, with content %q and %+v", name, r, b, p.Stats())
		}
	}
}
