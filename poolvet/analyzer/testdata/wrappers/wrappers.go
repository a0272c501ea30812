// Package wrappers has functions that stand for a Put or a view, and some that do not.
package wrappers

import (
	"bytes"
	"net/http/httputil"
	"sync"
	"sync/atomic"

	"example.com/cases/wrappers/bufpool"
)

var pool sync.Pool

func putBuf(b *bytes.Buffer) {
	if b == nil || b.Cap() > 1<<16 {
		return
	}
	b.Reset()
	pool.Put(b)
}

func throughWrapper(buf *bytes.Buffer) []byte {
	defer putBuf(buf)
	return buf.Bytes() // want `^a view of buf is returned, but the deferred putBuf at line 24 gives it back$`
}

func finish(_ int, b *bytes.Buffer) string {
	defer putBuf(b)
	return b.String()
}

func throughTwoWrappers(buf *bytes.Buffer) {
	finish(1, buf)
	putBuf(buf) // want `^buf is put back twice: by the finish at line 34 and again by the putBuf at line 35$`
}

func putSlice(b []byte) {
	b = b[:0]
	pool.Put(&b)
}

func slice(b []byte) byte {
	putSlice(b)
	return b[0] // want `b is used after`
}

func otherPackage(which int) []byte {
	b := bufpool.Get()
	defer b.Free()
	switch which {
	case 0:
		return b.Bytes() // want `a view of b is returned, but the deferred Free`
	case 1:
		return b.B // want `is returned`
	}
	return b.Copy()
}

func genericWrapper(p *bufpool.Of[*int], n *int) {
	p.Put(n)
	*n = 1 // want `n is used after`
}

func proxyPool(p httputil.BufferPool) []byte {
	b := p.Get()
	defer p.Put(b)
	return b[:1] // want `is returned`
}

type scratch struct{ space []byte }

func newScratch() any { return &scratch{space: make([]byte, 512)} }

func fieldMadeOnce(s *scratch) []byte {
	defer pool.Put(s)
	return s.space[:8] // want `a view of s is returned`
}

type shared struct {
	refs   atomic.Int32
	closed bool
	n      int
}

func (s *shared) unref() {
	if s.refs.Add(-1) == 0 {
		pool.Put(s)
	}
}

func counted(s *shared) int {
	s.refs.Add(1)
	s.unref()
	return s.n
}

func putIf(s *shared, pooled bool) {
	if pooled {
		pool.Put(s)
	}
}

func notPooled(s *shared) int {
	putIf(s, false)
	return s.n
}

func putOther(s *shared) {
	s = new(shared)
	defer func() { pool.Put(s) }()
}

func otherObject(s *shared) int {
	putOther(s)
	return s.n
}

func recursive(s *shared, n int) {
	if n > 0 {
		recursive(s, n-1)
	}
}
