package bytepool

import (
	"fmt"

	"github.com/percore/percore/pool"
)

// Fixed hands out slices of one length. It is a [net/http/httputil.BufferPool].
type Fixed struct {
	pool *Pool
	n    int
}

// Fixed returns a view of p whose slices have length n. It panics if n is negative.
func (p *Pool) Fixed(n int) Fixed {
	p.validate()
	if n < 0 {
		panic(fmt.Sprintf("percore: bytepool.Pool.Fixed with a negative length (%d)", n))
	}
	return Fixed{p, n}
}

// Get returns a slice of the fixed length.
func (f Fixed) Get() []byte { return f.pool.Get(f.n) }

// Put is [Pool.Put].
func (f Fixed) Put(b []byte) { f.pool.Put(b) }

// Pointers hands out slices by pointer. It is a BufferPool of gRPC's package
// mem. gRPC's own pool zeroes its slices; set [Pool.Zero] for the same.
type Pointers struct{ pool *Pool }

// headers recycles what a Pointers' pointers point to.
var headers = pool.Pool[*[]byte]{New: func() *[]byte { return new([]byte) }}

// Pointers returns a view of p that hands out slices by pointer.
func (p *Pool) Pointers() Pointers {
	p.validate()
	return Pointers{p}
}

// Get returns a pointer to a slice of length n.
func (p Pointers) Get(n int) *[]byte {
	b := p.pool.Get(n)
	header := headers.Get()
	*header = b
	return header
}

// Put gives the pool both the slice and the variable that b points to; the
// caller must not use either afterwards. A nil b is ignored.
func (p Pointers) Put(b *[]byte) {
	if b == nil {
		return
	}
	p.pool.Put(*b)
	*b = nil
	headers.Put(b)
}
