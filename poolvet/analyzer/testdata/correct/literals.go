package correct

import (
	"bytes"
	"io"
)

// Function literals, deferred or not, see the variables around them.

func putOnError(r io.Reader) (_ *bytes.Buffer, err error) {
	buf := get()
	defer func() {
		if err != nil {
			pool.Put(buf)
		}
	}()
	if _, err = buf.ReadFrom(r); err != nil {
		return nil, err
	}
	_, err = buf.ReadByte()
	return buf, err
}

func putUnlessKept(out chan *bytes.Buffer) {
	buf := get()
	kept := false
	defer func() {
		if !kept {
			pool.Put(buf)
		}
	}()
	select {
	case out <- buf:
		kept = true
	default:
	}
}

func putUnlessNil(keep bool) *bytes.Buffer {
	buf := get()
	defer func() {
		if buf != nil {
			pool.Put(buf)
		}
	}()
	if !keep {
		return nil
	}
	result := buf
	buf = nil
	return result
}

func putOnPanic() *bytes.Buffer {
	buf := get()
	defer func() {
		if r := recover(); r != nil {
			pool.Put(buf)
			panic(r)
		}
	}()
	return buf
}

func idempotentLiteral(early bool) {
	buf := get()
	released := false
	release := func() {
		if !released {
			released = true
			pool.Put(buf)
		}
	}
	defer release()
	if early {
		release()
	}
}

func returnsCleanup() (*bytes.Buffer, func()) {
	buf := get()
	return buf, func() { pool.Put(buf) }
}

func capturedScratch() func() {
	var buf *bytes.Buffer
	return func() {
		buf = get()
		defer pool.Put(buf)
		buf.Reset()
	}
}
