package bytepool_test

import (
	"testing"
	"testing/synctest"

	"github.com/percore/percore/bytepool"
)

func TestStats(t *testing.T) {
	steady(t)
	p := bytepool.Pool{MaxSize: 1000}
	p.Put(nil)
	p.Put([]byte{})
	wantStats(t, &p, bytepool.Stats{})
	p.Put(make([]byte, 63))
	p.Put(p.Get(1001))
	wantStats(t, &p, bytepool.Stats{Misses: 1, Puts: 2, Refused: 2})
	p.Put(p.Get(100)[:0])
	p.Put(p.Get(999))
	p.Put(make([]byte, 70))
	wantStats(t, &p, bytepool.Stats{Misses: 3, Puts: 5, Refused: 2, IdleBytes: 112 + 1000 + 64})
	for range warm {
		p.Put(p.Get(97))
	}
	p.Get(0)
	wantStats(t, &p, bytepool.Stats{Hits: warm + 1, Misses: 3, Puts: warm + 5, Refused: 2, IdleBytes: 112 + 1000})
}

func TestZeroCoversTheCapacity(t *testing.T) {
	steady(t)
	p := bytepool.Pool{Zero: true, MaxSize: 1000}
	for _, n := range edges(p.MaxSize) {
		for range warm {
			b := p.Get(n)
			if b = b[:cap(b)]; !holdsOnly(b, 0) {
				t.Fatalf("Get(%d) holds old bytes", n)
			}
			fill(b, 1)
			p.Put(b[:0])
		}
	}
}

func TestAfterAnInt32AndAcrossBubbles(t *testing.T) {
	steady(t)
	s := new(struct {
		_ int32
		p bytepool.Pool
	})
	s.p.MaxIdleBytes = 1 << 20
	use := func(*testing.T) {
		for range warm {
			s.p.Put(s.p.Get(64))
		}
	}
	synctest.Test(t, use)
	use(t)
	synctest.Test(t, use)
	wantStats(t, &s.p, bytepool.Stats{Hits: 3*warm - 1, Misses: 1, Puts: 3 * warm, IdleBytes: 64})
}

func TestPointers(t *testing.T) {
	steady(t)
	var p bytepool.Pool
	pointers := p.Pointers()
	pointers.Put(nil)
	a, b := pointers.Get(100), pointers.Get(100)
	wantShape(t, *a, 100)
	if a == b || &(*a)[0] == &(*b)[0] {
		t.Fatal("two Gets share a header or an array")
	}
	*a = (*a)[:1]
	pointers.Put(a)
	foreign := make([]byte, 64)
	pointers.Put(&foreign)
	wantShape(t, *pointers.Get(110), 110)
	wantStats(t, &p, bytepool.Stats{Hits: 1, Misses: 2, Puts: 2, IdleBytes: 64})
}
