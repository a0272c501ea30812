// Package percore has cases for pool.Pool, pool.Local and package bytepool.
package percore

import (
	"bytes"
	"io"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

var buffers pool.Pool[*bytes.Buffer]

func typed() []byte {
	buf := buffers.Get()
	defer buffers.Put(buf)
	return buf.Bytes() // want `^a view of buf is returned, but the deferred Put at line 16 gives it back$`
}

func idle() {
	if buf, ok := buffers.GetIdle(); ok {
		buffers.Put(buf)
		buf.Reset() // want `used after`
	}
}

func local() {
	l := buffers.Local()
	defer l.Flush()
	buf := l.Get()
	l.Put(buf)
	buffers.Put(buf) // want `put back twice`
}

type embedding struct{ pool.Pool[[]int] }

func (e *embedding) slices() []int {
	s := append(e.Get(), 1)
	e.Put(s[:0])
	return s // want `^s is returned`
}

func generic[T any](p *pool.Pool[*T]) T {
	x := p.Get()
	p.Put(x)
	return *x // want `x is used after`
}

func values(p *pool.Pool[int], q *pool.Pool[[4]byte]) (int, [4]byte) {
	n, a := p.Get(), q.Get()
	p.Put(n)
	p.Put(n)
	q.Put(a)
	return n, a
}

func many() {
	batch := make([]*bytes.Buffer, 4)
	buffers.GetMany(batch)
	first := batch[0]
	buffers.PutMany(batch)
	first.Reset() // want `^an element of batch is used after the PutMany`
}

func manyLiteral(a, b *bytes.Buffer) {
	buffers.PutMany([]*bytes.Buffer{a, b})
	buffers.Put(b) // want `put back twice`
}

func manyAgain(batch []*bytes.Buffer, n int) {
	for range n {
		buffers.GetMany(batch)
		batch[0].Reset()
		buffers.PutMany(batch)
	}
	buffers.PutMany(batch) // cleared, so harmless
}

func subslice(r io.Reader) []byte {
	b := bytepool.Get(512)
	defer bytepool.Put(b)
	n, _ := r.Read(b)
	return b[:n] // want `b is returned`
}

func ownPool(p *bytepool.Pool) byte {
	b := p.Get(8)
	tail := b[4:]
	p.Put(b)
	return tail[0] // want `a view of b is used after`
}

func grow(b []byte) []byte {
	bigger := bytepool.Get(2 * len(b))
	copy(bigger, b)
	bytepool.Put(b)
	return bigger
}

func growing(n int) {
	b := bytepool.Get(8)
	for len(b) < n {
		b = grow(b)
	}
	bytepool.Put(b)
}

func growingAfterDefer() {
	b := bytepool.Get(8)
	defer bytepool.Put(b)
	b = grow(b) // want `put back twice`
	b[0] = 1
}

func fixed(f bytepool.Fixed) {
	b := f.Get()
	f.Put(b)
	f.Put(b) // want `put back twice`
}

func pointers(p bytepool.Pointers) []byte {
	b := p.Get(8)
	defer p.Put(b)
	return *b // want `a view of b is returned`
}

func bufferView() []byte {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	return buf.Bytes() // want `^a view of buf is returned, but the deferred Release at line \d+ gives it back$`
}

func bufferEmptied() *bytepool.Buffer {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	return buf // want `^buf is returned`
}

func bufferInGoroutine(w io.Writer) {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	go buf.WriteTo(w) // want `buf is handed to a goroutine`
}

func zeroBuffer(w io.Writer) {
	var buf bytepool.Buffer
	buf.Release()
	buf.WriteString("again")
	b := buf.Bytes()
	buf.Release()
	w.Write(b) // want `a view of buf is used after the Release`
}

type conn struct{ out bytepool.Buffer }

func (c *conn) bufferInField(w io.Writer) {
	b := c.out.Bytes()
	c.out.Release()
	w.Write(b) // want `a view of c.out is used after`
}

func bufferStaysUsable(w io.Writer, n int) string {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	for range n {
		buf.WriteString("line")
		w.Write(buf.Bytes())
		buf.Release()
	}
	buf.Release()
	return buf.String()
}

func bufferReturnedEmpty(buf *bytepool.Buffer, out chan *bytepool.Buffer) *bytepool.Buffer {
	buf.Release()
	out <- buf
	return buf
}
