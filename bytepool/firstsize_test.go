package bytepool_test

import (
	"encoding/base64"
	"math/rand/v2"
	"testing"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/internal/cache"
)

var zeros = make([]byte, 1<<20)

// useBuffer writes n bytes to a new Buffer, calls then, and releases it. It returns
// the capacity of the first slice.
func useBuffer(p *bytepool.Pool, n int, then func(*bytepool.Buffer)) (first int) {
	b := p.NewBuffer()
	defer b.Release()
	first = cap(b.AvailableBuffer())
	_, _ = b.Write(zeros[:n])
	then(b)
	return first
}

func leave(*bytepool.Buffer) {}

func TestFirstSliceFollowsRecentBuffers(t *testing.T) {
	steady(t)
	for name, then := range map[string]func(*bytepool.Buffer){
		"left full": leave,
		"reset":     (*bytepool.Buffer).Reset,
		"truncated": func(b *bytepool.Buffer) { b.Truncate(1) },
		"read":      func(b *bytepool.Buffer) { _, _ = b.Read(make([]byte, b.Len())); _, _ = b.ReadByte() },
	} {
		var p bytepool.Pool
		for _, c := range []struct{ need, want int }{{3000, 3072}, {10, 64}, {50_000, 8 << 10}, {500, 512}} {
			first := 0
			for range 130 {
				first = useBuffer(&p, c.need, then)
			}
			if first != c.want {
				t.Errorf("%s: after Buffers of %d, the first slice has %d, want %d", name, c.need, first, c.want)
			}
		}
	}
}

func TestFirstSliceIgnoresAFewLargeBuffers(t *testing.T) {
	steady(t)
	var p bytepool.Pool
	for i := range 1000 {
		need := 100
		if i%10 == 0 {
			need = 5000
		}
		if first := useBuffer(&p, need, leave); i > 130 && first != 112 {
			t.Fatalf("Buffer %d starts with %d bytes, want 112", i, first)
		}
	}
}

// Each change is a write to a word that every processor reads.
func TestFirstSliceSettlesUnderSteadyTraffic(t *testing.T) {
	steady(t)
	var p bytepool.Pool
	random := rand.New(rand.NewPCG(1, 2))
	changes, last := 0, 0
	for range 6400 {
		// Three quarters of these end at the edge of a class.
		if first := useBuffer(&p, random.IntN(2048*4/3), leave); first != last {
			changes, last = changes+1, first
		}
	}
	if changes > 10 {
		t.Errorf("the size changed %d times", changes)
	}
}

func TestFirstSliceStaysWithinMaxSize(t *testing.T) {
	p := bytepool.Pool{MaxSize: 1000}
	for range 10 {
		if first := useBuffer(&p, 5000, leave); first > p.MaxSize {
			t.Fatalf("a first slice of %d would never be reused", first)
		}
	}
}

func TestWarmAppendAllocatesNothing(t *testing.T) {
	if cache.Instrumented {
		t.Skip("the checking builds allocate")
	}
	steady(t)
	var p bytepool.Pool
	for range warm {
		useBuffer(&p, 10, leave) // earlier traffic must not hold the size down
	}
	for name, use := range map[string]func(){
		"AvailableBuffer": func() {
			b := p.NewBuffer()
			_, _ = b.Write(base64.StdEncoding.AppendEncode(b.AvailableBuffer(), zeros[:3000]))
			b.Release()
		},
		"Grow": func() {
			var b []byte
			for range 100 {
				b = append(p.Grow(b, 100), zeros[:100]...)
			}
			p.Put(b)
		},
	} {
		// AllocsPerRun warms up with one call, and rounds its average down.
		if n := testing.AllocsPerRun(1, func() {
			for range warm {
				use()
			}
		}); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
