// Package bytepool reuses byte slices and buffers, in size classes that waste
// at most a quarter, with no allocation for the slice header.
//
// Unless [Pool.Zero] is set, a slice holds its last user's bytes. Never send or
// store a part that you have not written.
package bytepool

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/check"
	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/race"
)

const defaultMaxSize = 16 << 20

// A Pool keeps idle byte slices for reuse. Each size class ages by itself: a
// slice that is used once per garbage collection stays, and an idle one goes in
// the third, so small requests never keep large slices alive.
//
// The zero Pool is ready to use. It is safe for concurrent use and must not be
// copied after first use. Set the fields before first use; a negative one
// panics then. Put(b) happens before the Get that returns b's bytes.
type Pool struct {
	// MaxSize is the largest capacity kept; 0 means 16 MiB. Larger slices are
	// allocated and dropped as usual.
	MaxSize int

	// MaxIdleBytes, if set, bounds the capacity of all idle slices together.
	MaxIdleBytes int64

	// Zero makes every slice from Get zero over its whole capacity.
	Zero bool

	budget atomic.Pointer[cache.Budget]
	// A class implies the capacity, so it keeps only the address. Class 0 also
	// counts the slices that have no class.
	classes [classes]cache.Cache[*byte]
}

// Stats describes a [Pool]. Its counters never go down, and they add up exactly
// when no call is running.
type Stats struct {
	Hits      uint64 `json:"hits"`       // slices handed out again
	Misses    uint64 `json:"misses"`     // slices allocated
	Puts      uint64 `json:"puts"`       // slices offered, those of no capacity aside
	Refused   uint64 `json:"refused"`    // of those, the ones too small, too large or over MaxIdleBytes
	Evicted   uint64 `json:"evicted"`    // slices dropped by ageing
	IdleBytes int64  `json:"idle_bytes"` // capacity of the idle slices, as Get would hand them out
}

var defaultPool Pool

// Default returns the pool that the package's functions and the zero [Buffer]
// use. It is shared by the whole program, so leave its fields alone.
func Default() *Pool { return &defaultPool }

// Get calls [Pool.Get] on the [Default] pool.
func Get(n int) []byte { return defaultPool.Get(n) }

// Put calls [Pool.Put] on the [Default] pool.
func Put(b []byte) { defaultPool.Put(b) }

// Get returns a slice of length n, whose capacity is at most 64 or 1.25n,
// whichever is more. It panics where make would.
func (p *Pool) Get(n int) []byte {
	// A class that MaxSize cuts short is left to the slow path.
	if class, size := classOf(uint(n)); cache.Bare && !p.Zero && class < classes && size <= p.maxSize() {
		c := &p.classes[class]
		id := proc.Pin()
		if c.Has(id) {
			if s := c.Shard(id); s.Open() {
				if s.Full() {
					it := s.Empty()
					proc.Unpin(id)
					return view(it.Value, size)[:n]
				}
				if s.CanPop() {
					it := s.Pop()
					proc.Unpin(id)
					return view(it.Value, size)[:n]
				}
			}
		}
		proc.Unpin(id)
	}
	return p.getSlow(n)
}

func (p *Pool) getSlow(n int) []byte {
	if n < 0 || uint(n) > p.maxSize() {
		c := p.started(0)
		b := make([]byte, n)
		c.Miss(1)
		return b
	}
	class, size := classOf(uint(n))
	size = min(size, p.maxSize())
	c := p.started(class)
	var it [1]cache.Item[*byte]
	if c.Take(it[:]) == 0 {
		c.Miss(1)
		return make([]byte, n, size)
	}
	it[0].Tag.Get()
	b := view(it[0].Value, size)
	if p.Zero {
		clear(b)
	}
	return b[:n]
}

func view(first *byte, size uint) []byte { return unsafe.Slice(first, size) }

// Put gives b's whole array, up to its capacity, to the pool; the caller must
// not use it afterwards. b need not have come from Get. One whose capacity is
// between two classes is kept, and counted, as the smaller.
func (p *Pool) Put(b []byte) {
	if class, size := classOf(uint(cap(b))); cache.Bare && size == uint(cap(b)) && size <= p.maxSize() {
		c, it := &p.classes[class], cache.Item[*byte]{Value: unsafe.SliceData(b)}
		id := proc.Pin()
		if c.Has(id) {
			if s := c.Shard(id); s.Open() {
				if !s.Full() {
					s.Fill(it)
					proc.Unpin(id)
					return
				}
				if s.CanPush() {
					s.Push(it)
					proc.Unpin(id)
					return
				}
			}
		}
		proc.Unpin(id)
	}
	p.putSlow(b)
}

func (p *Pool) putSlow(b []byte) {
	capacity := uint(cap(b))
	class, size := classOf(capacity)
	exact := capacity == min(size, p.maxSize())
	if !exact && class == 0 || capacity > p.maxSize() {
		if c := p.started(0); capacity > 0 {
			c.Refuse()
		}
		return
	}
	if !exact {
		class--
	}
	c := p.started(class)
	it := [1]cache.Item[*byte]{{Tag: check.PutScratch(b), Value: unsafe.SliceData(b)}}
	if c.Give(it[:]) == 0 {
		it[0].Tag.Drop()
	}
}

// Stats returns the pool's counts.
func (p *Pool) Stats() Stats {
	p.validate()
	var sum Stats
	for class := range p.classes {
		if c := &p.classes[class]; c.Started() {
			st := c.Stats()
			sum.Hits += st.Hits
			sum.Misses += st.Misses
			sum.Puts += st.Puts
			sum.Refused += st.Refused
			sum.Evicted += st.Evicted
			sum.IdleBytes += int64(st.Idle) * p.weight(uint(class))
		}
	}
	if p.MaxIdleBytes > 0 { // under traffic, room can be counted in two classes
		sum.IdleBytes = min(sum.IdleBytes, p.MaxIdleBytes)
	}
	return sum
}

func (p *Pool) maxSize() uint {
	if p.MaxSize == 0 {
		return defaultMaxSize
	}
	return uint(p.MaxSize)
}

// weight returns the capacity of the slices of a class in use.
func (p *Pool) weight(class uint) int64 { return int64(min(sizeOf(class), p.maxSize())) }

func (p *Pool) started(class uint) *cache.Cache[*byte] {
	c := &p.classes[class]
	if c.Started() {
		return c
	}
	p.validate()
	var cfg cache.Config
	if p.MaxIdleBytes > 0 {
		race.Disable() // sharing a budget must not order the pool's users
		p.budget.CompareAndSwap(nil, new(cache.Budget))
		cfg.Quota = cache.Quota{Budget: p.budget.Load(), Limit: p.MaxIdleBytes, Weight: p.weight(class)}
		race.Enable()
	}
	c.Start(cfg)
	return c
}

func (p *Pool) validate() {
	switch {
	case p.MaxSize < 0:
		panic(fmt.Sprintf("percore: bytepool.Pool.MaxSize is negative (%d)", p.MaxSize))
	case p.MaxIdleBytes < 0:
		panic(fmt.Sprintf("percore: bytepool.Pool.MaxIdleBytes is negative (%d)", p.MaxIdleBytes))
	}
}
