package bytepool_test

import (
	"bytes"
	"io"
	"math"
	"testing"

	"github.com/percore/percore/bytepool"
)

func TestBufferGivesEverySliceBack(t *testing.T) {
	var p bytepool.Pool
	b := p.NewBuffer()
	for range 2 {
		for range 100_000 {
			_ = b.WriteByte('x')
		}
		if b.Len() != 100_000 || !holdsOnly(b.Bytes(), 'x') {
			t.Fatal("wrong content")
		}
		b.Release()
		b.Release()
		if b.Len() != 0 || b.Cap() != 0 {
			t.Errorf("length %d and capacity %d after Release", b.Len(), b.Cap())
		}
	}
	if st := p.Stats(); st.Puts != st.Hits+st.Misses || st.Puts > 2*12 {
		t.Errorf("got %+v, want each slice back once, and growth by doubling", st)
	}
}

func TestZeroBufferUsesDefault(t *testing.T) {
	for _, b := range []*bytepool.Buffer{{}, bytepool.NewBuffer()} {
		before := bytepool.Default().Stats().Puts
		b.Grow(1)
		b.Release()
		if puts := bytepool.Default().Stats().Puts - before; puts != 1 {
			t.Errorf("%d Puts", puts)
		}
	}
}

// The checked build poisons what is given back, and so finds a slice given back too soon.
func TestBufferWritesItsOwnBytes(t *testing.T) {
	for read := range 65 {
		var b bytepool.Buffer
		for i := range 64 {
			_ = b.WriteByte(byte(i))
		}
		_, _ = b.Read(make([]byte, read))
		want := bytes.Repeat(b.Bytes(), 2)
		if _, _ = b.Write(b.Bytes()); !bytes.Equal(b.Bytes(), want) {
			t.Fatalf("after reading %d: got %v", read, b.Bytes())
		}
		b.Release()
	}
}

func TestBufferStopsAtMaxSizeOnItsWay(t *testing.T) {
	p := bytepool.Pool{MaxSize: 1000}
	b := p.NewBuffer()
	for range p.MaxSize {
		_ = b.WriteByte(0)
	}
	if b.Release(); p.Stats().Refused != 0 {
		t.Errorf("content that fits MaxSize got a slice that does not: %+v", p.Stats())
	}
}

func TestBufferAsAQueueSettlesOnOneSlice(t *testing.T) {
	for _, backlog := range []int{0, 100, 500, 600, 999, 1000, 3000} {
		p := bytepool.Pool{MaxSize: 1000}
		b := p.NewBuffer()
		_, _ = b.Write(make([]byte, backlog))
		for range 20_000 {
			_, _ = b.Write([]byte{1})
			_, _ = b.ReadByte()
		}
		if st := p.Stats(); st.Puts > 3 || b.Cap() > max(64, 5*backlog) {
			t.Errorf("backlog %d: %d moves, to capacity %d", backlog, st.Puts, b.Cap())
		}
	}
}

// miscount is a Reader and a Writer that always returns itself as the count.
type miscount int

func (m miscount) Read([]byte) (int, error)  { return int(m), io.EOF }
func (m miscount) Write([]byte) (int, error) { return int(m), nil }

func TestBufferPanicsLoseNothing(t *testing.T) {
	var b bytepool.Buffer
	defer b.Release()
	_, _ = b.WriteString("abc")
	for name, call := range map[string]func(){
		"Truncate(-1)":   func() { b.Truncate(-1) },
		"Truncate(4)":    func() { b.Truncate(4) },
		"Grow(-1)":       func() { b.Grow(-1) },
		"Grow(MaxInt)":   func() { b.Grow(math.MaxInt) },
		"negative read":  func() { _, _ = b.ReadFrom(miscount(-1)) },
		"long read":      func() { _, _ = b.ReadFrom(miscount(1 << 20)) },
		"negative write": func() { _, _ = b.WriteTo(miscount(-1)) },
		"long write":     func() { _, _ = b.WriteTo(miscount(4)) },
		"nil receiver":   func() { (*bytepool.Buffer)(nil).Release() },
	} {
		if r := panicOf(call); r == nil || b.String() != "abc" {
			t.Errorf("%s: recovered %v, with content %q", name, r, b.String())
		}
	}
}
