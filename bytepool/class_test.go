package bytepool_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/percore/percore/bytepool"
)

// edges returns each class boundary up to limit, and limit, plus and minus 1.
func edges(limit int) []int {
	sizes := []int{0, 1, limit - 1, limit, limit + 1}
	for power := 64; power <= limit; power *= 2 {
		for size := power; size < 2*power && size <= limit; size += power / 4 {
			sizes = append(sizes, size-1, size, size+1)
		}
	}
	return sizes
}

func wantShape(t *testing.T, b []byte, n int) {
	t.Helper()
	if b == nil || len(b) != n || cap(b) > max(64, n+n/4) {
		t.Fatalf("Get(%d) has length %d and capacity %d", n, len(b), cap(b))
	}
}

func TestEverySmallSize(t *testing.T) {
	var p bytepool.Pool
	for n := range 10_000 {
		b := p.Get(n)
		wantShape(t, b, n)
		p.Put(b)
	}
}

func TestEdgeSizesAreReusedUpToMaxSize(t *testing.T) {
	for _, maxSize := range []int{0, 1, 10, 63, 64, 65, 79, 80, 1000, 1024, 1025} {
		t.Run(fmt.Sprint(maxSize), func(t *testing.T) {
			steady(t)
			limit := maxSize
			if limit == 0 {
				limit = 16 << 20
			}
			p := bytepool.Pool{MaxSize: maxSize}
			for _, n := range edges(limit) {
				rounds := warm
				if n > 4096 {
					rounds = 1
				}
				b := p.Get(n)
				for range rounds {
					first := &b[:1][0]
					p.Put(b)
					b = p.Get(n)
					wantShape(t, b, n)
					if reused := first == &b[:1][0]; reused != (n <= limit) {
						t.Fatalf("Get(%d): reused is %v", n, reused)
					}
				}
				if n > 1<<20 {
					runtime.GC()
				}
			}
			if st := p.Stats(); st.IdleBytes != 0 || st.Puts != st.Hits+st.Refused {
				t.Errorf("got %+v with nothing idle", st)
			}
		})
	}
}

// Neighbours cut from one array would overlap if any came back longer than it went in.
func TestForeignCapacitiesShareNoByte(t *testing.T) {
	steady(t)
	for _, maxSize := range []int{10, 100, 1000, 4096} {
		p := bytepool.Pool{MaxSize: maxSize}
		const guard = 0xFF
		sizes := append(edges(2048), maxSize-1, maxSize, maxSize+1)
		array := bytes.Repeat([]byte{guard}, 64<<10)
		var guards []*byte
		for _, n := range sizes {
			p.Put(array[: n/2 : n])
			guards, array = append(guards, &array[n]), array[n+1:]
		}
		var held [][]byte
		for i, n := range sizes {
			b := p.Get(n)
			wantShape(t, b, n)
			held = append(held, b[:cap(b)])
			fill(held[i], byte(i))
		}
		for i, b := range held {
			if !holdsOnly(b, byte(i)) || *guards[i] != guard {
				t.Fatalf("MaxSize %d: the slice of %d bytes overlaps another", maxSize, sizes[i])
			}
		}
		if p.Stats().Hits == 0 {
			t.Errorf("MaxSize %d: no foreign slice was reused", maxSize)
		}
	}
}
