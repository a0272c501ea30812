package pools

import (
	"sync"

	"github.com/percore/percore/pool"
)

// Standard is sync.Pool.
type Standard struct{ pool sync.Pool }

// NewStandard returns an empty pool that calls create on a miss.
func NewStandard(create func() *Object) *Standard {
	return &Standard{sync.Pool{New: func() any { return create() }}}
}

// Get implements Pool.
func (p *Standard) Get() *Object { return p.pool.Get().(*Object) }

// Put implements Pool.
func (p *Standard) Put(o *Object) { p.pool.Put(o) }

// Churn implements Pool.
func (p *Standard) Churn(n int) {
	for range n {
		p.pool.Put(p.pool.Get().(*Object).Use())
	}
}

// Percore is pool.Pool with no limits set.
type Percore struct{ pool.Pool[*Object] }

// NewPercore returns an empty pool that calls create on a miss.
func NewPercore(create func() *Object) *Percore { return &Percore{pool.Pool[*Object]{New: create}} }

// Churn implements Pool.
func (p *Percore) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
