package correct

import (
	"bytes"
	"errors"
	"io"
	"log"
)

// The path with the Put and the path with the use exclude each other.

func earlyReturn(r io.Reader) (*bytes.Buffer, error) {
	buf := get()
	if _, err := buf.ReadFrom(r); err != nil {
		pool.Put(buf)
		return nil, err
	}
	return buf, nil
}

func sameCondition(small bool, n int) *bytes.Buffer {
	buf := get()
	if small && n > 3 {
		pool.Put(buf)
	}
	if n <= 3 || !small {
		return buf
	}
	return nil
}

func sameSwitch(kind int) {
	buf := get()
	if kind == 1 {
		pool.Put(buf)
	}
	switch kind {
	case 2, 3:
		pool.Put(buf)
	}
}

func resultWithError(bad bool) (*bytes.Buffer, error) {
	buf := get()
	if bad {
		pool.Put(buf)
		return buf, errors.New("bad")
	}
	return buf, nil
}

func neverReturns(bad, worse bool, logger interface{ Fatal(...any) }) {
	buf := get()
	if bad {
		pool.Put(buf)
		log.Fatal("bad")
	}
	if worse {
		pool.Put(buf)
		logger.Fatal("worse")
	}
	buf.Reset()
}

func scratchOrHeap(n int) []byte {
	var b []byte
	if n <= 64 {
		p := pool.Get().(*[]byte)
		defer pool.Put(p)
		b = (*p)[:n]
	} else {
		b = make([]byte, n)
	}
	if n <= 64 {
		return bytes.Clone(b)
	}
	return b
}

func flagFromSameTest(n int) *bytes.Buffer {
	buf := get()
	big := buf.Cap() > n
	if !big {
		pool.Put(buf)
	}
	if big {
		return buf
	}
	return nil
}

func sameGetter(w *bytes.Buffer) *bytes.Buffer {
	buf := get()
	if w.Len() == 0 {
		pool.Put(buf)
	}
	if w.Len() != 0 {
		return buf
	}
	return nil
}

func putIfReplaced(transform func(*bytes.Buffer) *bytes.Buffer) *bytes.Buffer {
	in := get()
	out := in
	if in.Len() > 0 {
		out = transform(in)
	}
	if out != in {
		pool.Put(in)
	}
	return out
}
