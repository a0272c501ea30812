package bytepool_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/percore/percore/bytepool"
)

func TestBadSizesPanicAsMakeDoes(t *testing.T) {
	sizes := []int{-1, -100, math.MinInt}
	if math.MaxInt > math.MaxInt32 {
		sizes = append(sizes, math.MaxInt/2, math.MaxInt/2+2, math.MaxInt)
	}
	for _, maxSize := range []int{0, math.MaxInt} {
		p := bytepool.Pool{MaxSize: maxSize}
		for _, n := range sizes {
			if _, ok := panicOf(func() { p.Get(n) }).(runtime.Error); !ok {
				t.Errorf("MaxSize %d: Get(%d) did not panic", maxSize, n)
			}
		}
		wantStats(t, &p, bytepool.Stats{})
	}
	if panicOf(func() { bytepool.Default().Fixed(-1) }) == nil {
		t.Error("Fixed(-1) did not panic")
	}
}

func TestBadPoolsPanicAtFirstUse(t *testing.T) {
	for name, use := range map[string]func(*bytepool.Pool){
		"Get":      func(p *bytepool.Pool) { p.Get(1) },
		"Put":      func(p *bytepool.Pool) { p.Put(make([]byte, 64)) },
		"Put nil":  func(p *bytepool.Pool) { p.Put(nil) },
		"Stats":    func(p *bytepool.Pool) { p.Stats() },
		"Fixed":    func(p *bytepool.Pool) { p.Fixed(1) },
		"Pointers": func(p *bytepool.Pool) { p.Pointers() },
		"Buffer":   func(p *bytepool.Pool) { p.NewBuffer().Grow(1) },
	} {
		for cause, p := range map[string]*bytepool.Pool{"MaxSize": {MaxSize: -1}, "MaxIdleBytes": {MaxIdleBytes: -1}, "nil pointer": nil} {
			if r := panicOf(func() { use(p) }); !strings.Contains(fmt.Sprint(r), cause) {
				t.Errorf("%s: recovered %v, want a panic about %s", name, r, cause)
			}
		}
	}
}
