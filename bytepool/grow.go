package bytepool

import (
	"bytes"
	"math"
)

// Grow calls [Pool.Grow] on the [Default] pool.
func Grow(b []byte, n int) []byte { return defaultPool.Grow(b, n) }

// Grow returns b's content in a slice with room for n more bytes. If that is
// another slice, b has been Put, so the caller must own b's whole array and go on
// with the result alone (here, s must not be a part of b):
//
//	b = append(p.Grow(b, len(s)), s...)
//
// It grows as a [Buffer] does, so that appends stay linear. It panics if n is
// negative, and with [bytes.ErrTooLarge] if the length would overflow.
func (p *Pool) Grow(b []byte, n int) []byte {
	_ = p.MaxSize // a nil p is a mistake, even if b has room
	return inlineGet(func() []byte {
		if uint(n) <= uint(cap(b)-len(b)) {
			return b
		}
		return p.growSlow(b, n)
	})
}

func (p *Pool) growSlow(b []byte, n int) []byte {
	if n < 0 {
		panic("percore: bytepool.Grow with a negative count")
	}
	larger := p.Get(p.nextSize(b, lengthAfter(len(b), n)))
	larger = larger[:copy(larger, b)]
	p.Put(b)
	return larger
}

// lengthAfter returns length+n, unless that overflows.
func lengthAfter(length, n int) int {
	if n > math.MaxInt-length {
		panic(bytes.ErrTooLarge)
	}
	return length + n
}

// nextSize returns the size of the slice that replaces b and holds need bytes. It
// doubles, which keeps appends linear, but stops at MaxSize on the way, because
// nothing larger is reused.
func (p *Pool) nextSize(b []byte, need int) int {
	size := max(need, 2*len(b)) // need, if doubling overflows
	if limit := int(p.maxSize()); need <= limit && cap(b) < limit {
		return min(size, limit)
	}
	return size
}
