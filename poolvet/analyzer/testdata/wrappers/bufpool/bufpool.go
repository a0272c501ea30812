// Package bufpool wraps a pool for other packages.
package bufpool

import "sync"

var pool sync.Pool

type Buffer struct{ B []byte }

func Get() *Buffer { return pool.Get().(*Buffer) }

func (b *Buffer) Bytes() []byte { return b.B }

func (b *Buffer) Copy() []byte { return append([]byte(nil), b.B...) }

func (b *Buffer) Free() {
	b.B = b.B[:0]
	pool.Put(b)
}

type Of[T any] struct{ pool sync.Pool }

func (p *Of[T]) Put(x T) { p.pool.Put(x) }
