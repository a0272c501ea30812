package bytes_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/percore/percore/bytepool"
)

// A buffer is what bytepool.Buffer shares with bytes.Buffer.
type buffer interface {
	io.ReadWriter
	io.StringWriter
	io.ByteReader
	io.ByteWriter
	io.ReaderFrom
	io.WriterTo
	fmt.Stringer
	WriteRune(rune) (int, error)
	Bytes() []byte
	AvailableBuffer() []byte
	Len() int
	Grow(int)
	Truncate(int)
	Reset()
}

var errBroken = errors.New("broken")

// A shortWriter takes limit bytes at most, and returns err.
type shortWriter struct {
	limit int
	err   error
	got   []byte
}

func (w *shortWriter) Write(p []byte) (int, error) {
	w.got = append(w.got, p[:min(len(p), w.limit)]...)
	return len(w.got), w.err
}

// operations each return all that their caller can see.
var operations = []struct {
	name string
	do   func(b buffer, data []byte) string
}{
	{"Write", func(b buffer, data []byte) string { return fmt.Sprint(b.Write(data)) }},
	{"WriteString", func(b buffer, data []byte) string { return fmt.Sprint(b.WriteString(string(data))) }},
	{"WriteByte", func(b buffer, data []byte) string { return fmt.Sprint(b.WriteByte(byte(len(data)))) }},
	{"WriteRune", func(b buffer, data []byte) string { // of every length, and invalid ones
		return fmt.Sprint(b.WriteRune(rune(len(data)*len(data) - 9)))
	}},
	{"AvailableBuffer", func(b buffer, data []byte) string { return fmt.Sprint(b.Write(append(b.AvailableBuffer(), data...))) }},
	{"Read", func(b buffer, data []byte) string {
		p := make([]byte, len(data))
		n, err := b.Read(p)
		return fmt.Sprint(string(p), n, err)
	}},
	{"ReadByte", func(b buffer, _ []byte) string { return fmt.Sprint(b.ReadByte()) }},
	{"ReadFrom", func(b buffer, data []byte) string {
		return fmt.Sprint(b.ReadFrom(iotest.DataErrReader(bytes.NewReader(data))))
	}},
	{"failing ReadFrom", func(b buffer, data []byte) string {
		return fmt.Sprint(b.ReadFrom(io.MultiReader(iotest.HalfReader(bytes.NewReader(data)), iotest.ErrReader(errBroken))))
	}},
	{"WriteTo", func(b buffer, data []byte) string {
		w := shortWriter{limit: len(data), err: []error{nil, errBroken}[len(data)%2]}
		n, err := b.WriteTo(&w)
		return fmt.Sprint(string(w.got), n, err)
	}},
	{"Grow", func(b buffer, data []byte) string {
		b.Grow(len(data) - 1)
		return fmt.Sprint(cap(b.AvailableBuffer()) >= len(data)-1)
	}},
	{"Truncate", func(b buffer, data []byte) string { b.Truncate(b.Len() + 1 - len(data)); return "" }},
	{"Reset or Release", func(b buffer, data []byte) string {
		if ours, ok := b.(*bytepool.Buffer); ok && len(data)%2 == 0 {
			ours.Release()
		} else {
			b.Reset()
		}
		return ""
	}},
}

func outcome(do func(buffer, []byte) string, b buffer, data []byte) (result string) {
	defer func() {
		if recover() != nil {
			result = "panic"
		}
	}()
	return do(b, data)
}

// Several Buffers share a pool, so one that used a slice after giving it back
// would spoil another.
func TestBufferAgreesWithBytesBuffer(t *testing.T) {
	for seed := range byte(30) {
		source := rand.NewChaCha8([32]byte{seed})
		random := rand.New(source)
		p := bytepool.Pool{MaxSize: []int{0, 10, 1000}[seed%3], Zero: seed%2 == 0}
		ours := []*bytepool.Buffer{p.NewBuffer(), p.NewBuffer(), p.NewBuffer()}
		theirs := make([]bytes.Buffer, len(ours))
		for step := range 2000 {
			i, op := random.IntN(len(ours)), operations[random.IntN(len(operations))]
			data := make([]byte, random.IntN(1<<random.IntN(13)))
			_, _ = source.Read(data)
			got, want := outcome(op.do, ours[i], data), outcome(op.do, &theirs[i], data)
			if got != want || ours[i].Len() != theirs[i].Len() || ours[i].String() != theirs[i].String() ||
				!bytes.Equal(ours[i].Bytes(), theirs[i].Bytes()) {
				t.Fatalf("seed %d, step %d, %s of %d: got %q and %d bytes, want %q and %d; or the content differs",
					seed, step, op.name, len(data), got, ours[i].Len(), want, theirs[i].Len())
			}
		}
		for _, b := range ours {
			b.Release()
		}
		if st := p.Stats(); st.Puts != st.Hits+st.Misses {
			t.Fatalf("seed %d: not every slice came back once: %+v", seed, st)
		}
	}
}
