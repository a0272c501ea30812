package correct

import (
	"bytes"
	"fmt"
	"log"
	"math/big"
	"slices"
)

// A copy, a length or an address shares no memory with the object.

func copies(dst []byte, which int) any {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	switch which {
	case 0:
		return buf.String()
	case 1:
		return bytes.Clone(b)
	case 2:
		return slices.Clone(b)
	case 3:
		return append(dst, b...)
	case 4:
		return append(b[:0:0], b...)
	case 5:
		return string(b)
	case 6:
		return [4]byte(b)
	case 7:
		return b[0]
	case 8:
		return fmt.Errorf("bad input %q", b)
	case 9:
		return bytes.ToUpper(b)
	}
	return dst[:copy(dst, b)]
}

func bytesThatCopies() []byte {
	n := pool.Get().(*big.Int)
	defer pool.Put(n)
	return n.Bytes()
}

func viewReassigned() (b []byte) {
	buf := get()
	defer pool.Put(buf)
	b = buf.Bytes()
	b = bytes.Clone(b)
	return
}

func onlyTheHeader() (int, bool) {
	b := pool.Get().([]byte)
	buf := get()
	pool.Put(b)
	pool.Put(buf)
	log.Printf("put %p", buf)
	return len(b) + cap(b), get() == buf
}

func plainValue() int {
	v := pool.Get()
	pool.Put(v)
	return v.(int)
}

func linesCopied() (lines []string) {
	buf := get()
	defer pool.Put(buf)
	for _, line := range bytes.Split(buf.Bytes(), nil) {
		lines = append(lines, string(line))
	}
	return lines
}

func linesCloned() [][]byte {
	buf := get()
	defer pool.Put(buf)
	lines := bytes.Split(buf.Bytes(), nil)
	for i := range lines {
		lines[i] = bytes.Clone(lines[i])
	}
	return lines
}

func elementsCopied(dst []*node) []*node {
	p := pool.Get().(*[]*node)
	defer pool.Put(p)
	return append(append(dst, *p...), (*p)[0])
}
