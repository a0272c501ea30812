// Package stream has Close methods that Put a field. Only some are safe to call twice.
package stream

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
)

var pool sync.Pool

type Writer struct {
	buf *bytes.Buffer
	out io.WriteCloser
}

func NewWriter(out io.WriteCloser) *Writer { return &Writer{pool.Get().(*bytes.Buffer), out} }

func (w *Writer) Reopen() { w.buf = pool.Get().(*bytes.Buffer) }

func (w *Writer) flush() { w.buf.WriteTo(w.out) }

func (w *Writer) Close() error {
	w.flush()
	pool.Put(w.buf)
	return w.out.Close()
}

type NilChecked struct{ Buf *bytes.Buffer }

func (c *NilChecked) Close() {
	if c != nil && c.Buf != nil {
		pool.Put(c.Buf)
	}
}

type UnreadFlag struct {
	buf    []byte
	closed bool
}

func (c *UnreadFlag) Close() {
	c.closed = true
	defer pool.Put(c.buf[:0])
}

type Duplex struct{ in, out *bytes.Buffer }

func (c *Duplex) CloseRead() { pool.Put(c.in) }

func (c *Duplex) CloseWrite() { pool.Put(c.out) }

type Safe struct {
	buf    *bytes.Buffer
	closed bool
	done   atomic.Bool
	once   sync.Once
}

func (c *Safe) CloseAndClear() {
	if c.buf != nil {
		pool.Put(c.buf)
		c.buf = nil
	}
}

func (c *Safe) clear() { *c = Safe{} }

func (c *Safe) CloseAndClearByCallee() {
	if c.buf != nil {
		pool.Put(c.buf)
	}
	c.clear()
}

func (c *Safe) CloseAndClearLater() {
	defer func() { c.buf = nil }()
	pool.Put(c.buf)
}

func (c *Safe) CloseByFlag() {
	if c.closed {
		return
	}
	c.closed = true
	pool.Put(c.buf)
}

func (c *Safe) CloseByAtomic() {
	if c.done.CompareAndSwap(false, true) {
		pool.Put(c.buf)
	}
}

func (c *Safe) CloseOnce() { c.once.Do(func() { pool.Put(c.buf) }) }

func (c *Safe) CloseOnceByMethod() { c.once.Do(c.put) }

func (c *Safe) put() { pool.Put(c.buf) }

func (w *Writer) writeAll() error {
	_, err := w.buf.WriteTo(w.out)
	return err
}

func (w *Writer) Finish() error {
	if err := w.writeAll(); err != nil {
		return err
	}
	pool.Put(w.buf)
	return nil
}

func (w *Writer) CloseByInnerError() error {
	if err := w.out.Close(); err != nil {
		return err
	}
	pool.Put(w.buf)
	return nil
}

func (c *Safe) flush() error {
	if c.closed {
		return io.ErrClosedPipe
	}
	return nil
}

func (c *Safe) Close() error {
	if err := c.flush(); err != nil {
		return err
	}
	c.closed = true
	pool.Put(c.buf)
	return nil
}

func Open(out io.WriteCloser) (io.Closer, error) {
	if out == nil {
		return nil, io.ErrClosedPipe
	}
	return NewWriter(out), nil
}

func OpenSafe() io.Closer { return &Safe{buf: pool.Get().(*bytes.Buffer)} }

func OpenEither(out io.WriteCloser) io.Closer {
	if out == nil {
		return OpenSafe()
	}
	return NewWriter(out)
}
