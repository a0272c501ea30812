package pool_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

// Each benchmark has a twin that does the same with a sync.Pool, so
// `benchstat -col /pool` sets them side by side. The loops are spelled out,
// because a shared one would add a call that costs as much as the pool.

type message struct {
	len int
	_   [248]byte
}

func newMessage() *message { return new(message) }

func newSyncPool() *sync.Pool { return &sync.Pool{New: func() any { return new(message) }} }

func parallel(b *testing.B, name string, loop func(*testing.PB)) {
	b.Run("pool="+name, func(b *testing.B) {
		b.ReportAllocs()
		b.RunParallel(loop)
	})
}

func getPut(p *pool.Pool[*message]) func(*testing.PB) {
	return func(pb *testing.PB) {
		for pb.Next() {
			m := p.Get()
			m.len++
			p.Put(m)
		}
	}
}

func BenchmarkGetPut(b *testing.B) {
	theirs, ours := newSyncPool(), &pool.Pool[*message]{New: newMessage}
	parallel(b, "sync", func(pb *testing.PB) {
		for pb.Next() {
			m := theirs.Get().(*message)
			m.len++
			theirs.Put(m)
		}
	})
	parallel(b, "percore", getPut(ours))
	parallel(b, "limited", getPut(&pool.Pool[*message]{New: newMessage, MaxIdle: 4096, KeepIdle: 16, IdleTimeout: time.Minute}))
	parallel(b, "local", func(pb *testing.PB) {
		l := ours.Local()
		for pb.Next() {
			m := l.Get()
			m.len++
			l.Put(m)
		}
	})
}

func BenchmarkReset(b *testing.B) {
	theirs := newSyncPool()
	parallel(b, "sync", func(pb *testing.PB) {
		for pb.Next() {
			m := theirs.Get().(*message)
			m.len++
			m.len = 0
			theirs.Put(m)
		}
	})
	parallel(b, "percore", getPut(&pool.Pool[*message]{New: newMessage, Reset: func(m *message) (*message, bool) {
		m.len = 0
		return m, true
	}}))
}

// An operation is all the Gets and Puts of one burst.
func BenchmarkHold(b *testing.B) {
	const most = 100
	for _, n := range []int{4, 30, most} {
		b.Run(fmt.Sprint("objects=", n), func(b *testing.B) {
			theirs, ours := newSyncPool(), &pool.Pool[*message]{New: newMessage}
			parallel(b, "sync", func(pb *testing.PB) {
				for held := make([]*message, n, most); pb.Next(); {
					for i := range held {
						held[i] = theirs.Get().(*message)
					}
					for _, m := range held {
						theirs.Put(m)
					}
				}
			})
			parallel(b, "percore", func(pb *testing.PB) {
				for held := make([]*message, n, most); pb.Next(); {
					for i := range held {
						held[i] = ours.Get()
					}
					for _, m := range held {
						ours.Put(m)
					}
				}
			})
			parallel(b, "many", func(pb *testing.PB) {
				for held := make([]*message, n, most); pb.Next(); {
					ours.GetMany(held)
					ours.PutMany(held)
				}
			})
		})
	}
}

func BenchmarkMiss(b *testing.B) {
	var theirs sync.Pool
	var ours pool.Pool[*message]
	parallel(b, "sync", func(pb *testing.PB) {
		for pb.Next() {
			theirs.Get()
		}
	})
	parallel(b, "percore", func(pb *testing.PB) {
		for pb.Next() {
			ours.Get()
		}
	})
}

// An operation is one use of each of 5,000 pools, and a garbage collection.
func BenchmarkCollection(b *testing.B) {
	const pools = 5000
	run := func(name string, newUse func() func()) {
		b.Run("pool="+name, func(b *testing.B) {
			ticktest.Manual(b)
			uses := make([]func(), pools)
			for i := range uses {
				uses[i] = newUse()
			}
			for b.Loop() {
				for _, use := range uses {
					use()
				}
				ticktest.Collect(1)
			}
		})
	}
	run("sync", func() func() {
		p := newSyncPool()
		return func() { p.Put(p.Get()) }
	})
	run("percore", func() func() {
		p := &pool.Pool[*message]{New: newMessage}
		return func() { p.Put(p.Get()) }
	})
}
