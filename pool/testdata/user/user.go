// Package user calls the fast paths as a user would, without importing internal packages.
package user

import (
	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

func Use(p *pool.Pool[*int], l *pool.Local[*int], b *bytepool.Pool, n int) {
	p.Put(p.Get())
	l.Put(l.Get())
	b.Put(b.Get(n))
}
