// Package user calls every fast path as a user would, without importing internal
// packages. TestFastPathsInline reads the assembly of each function here.
package user

import (
	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

type Large struct{ Words [32]int }

func Pointer(p *pool.Pool[*int])         { p.Put(p.Get()) }
func Interface(p *pool.Pool[any])        { p.Put(p.Get()) }
func Slice(p *pool.Pool[[]int])          { p.Put(p.Get()) }
func Map(p *pool.Pool[map[string]int])   { p.Put(p.Get()) }
func Struct(p *pool.Pool[Large])         { p.Put(p.Get()) }
func Local(l *pool.Local[*int])          { l.Put(l.Get()) }
func LocalSlice(l *pool.Local[[]int])    { l.Put(l.Get()) }
func Bytes(p *bytepool.Pool, n int)      { p.Put(p.Get(n)) }
func FixedBytes(f bytepool.Fixed)        { f.Put(f.Get()) }
func DefaultBytes(n int)                 { bytepool.Put(bytepool.Get(n)) }
func Generic[T any](p *pool.Pool[*T])    { p.Put(p.Get()) }
func GenericCaller(p *pool.Pool[*int64]) { Generic(p) }

func GetIdle(p *pool.Pool[*int]) {
	if x, ok := p.GetIdle(); ok {
		p.Put(x)
	}
}

func Deferred(p *pool.Pool[*int]) {
	x := p.Get()
	defer p.Put(x)
	*x++
}

func Grow(p *bytepool.Pool, b []byte, n int) []byte { return bytepool.Grow(p.Grow(b, n), n) }

func Buffer(p *bytepool.Pool, data []byte) int {
	b := p.NewBuffer()
	_, _ = b.Write(data)
	_, _ = b.WriteString("text")
	_ = b.WriteByte('\n')
	_, _ = b.Write(append(b.AvailableBuffer(), data...))
	return b.Len() + len(b.Bytes())
}
