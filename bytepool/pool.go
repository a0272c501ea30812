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
	"github.com/percore/percore/internal/race"
)

const (
	defaultMaxSize = 16 << 20
	// cutShort stands in for the class that MaxSize falls inside.
	cutShort = classes
	// unpooled keeps nothing. It counts the slices that are too small or too large.
	unpooled = classes + 1
)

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

	budget    atomic.Pointer[cache.Budget]
	firstSize firstSize
	// A class implies the capacity, so it keeps only the address. One above
	// MaxSize is never started, so the fast paths need not know the limit.
	classes [unpooled + 1]cache.Cache[*byte]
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
	return inlineGet(func() []byte {
		if class, size := classOf(uint(n)); class < classes {
			if first, ok := p.classes[class].TryGet(); ok {
				return p.reuse(first, n, size)
			}
		}
		return p.getSlow(n)
	})
}

func (p *Pool) getSlow(n int) []byte {
	if n < 0 || uint(n) > p.maxSize() {
		c := p.started(unpooled)
		b := make([]byte, n)
		c.Miss()
		return b
	}
	class, size := classOf(uint(n))
	if size > p.maxSize() {
		class, size = cutShort, p.maxSize()
	}
	c := p.started(class)
	var one [1]cache.Item[*byte]
	if c.Take(one[:]) == 0 {
		b := make([]byte, n, size)
		c.Miss() // only now, since make may panic
		return b
	}
	one[0].Tag.Get()
	return p.reuse(one[0].Value, n, size)
}

func (p *Pool) reuse(first *byte, n int, size uint) []byte {
	b := unsafe.Slice(first, size)
	if p.Zero {
		clear(b)
	}
	return b[:n]
}

// Put gives b's whole array, up to its capacity, to the pool; the caller must
// not use it afterwards. b need not have come from Get. One whose capacity is
// between two classes is kept, and counted, as the smaller.
func (p *Pool) Put(b []byte) {
	inline(func() {
		if class, size := classOf(uint(cap(b))); size == uint(cap(b)) {
			if p.classes[class].TryPut(unsafe.SliceData(b)) {
				return
			}
		}
		p.putSlow(b)
	})
}

func (p *Pool) putSlow(b []byte) {
	capacity := uint(cap(b))
	class, size := classOf(capacity)
	switch {
	case capacity == 0:
		p.validate()
		return
	case capacity > p.maxSize() || capacity < min(minSize, p.maxSize()):
		p.started(unpooled).Refuse()
		return
	case capacity == size:
	case capacity == p.maxSize():
		class = cutShort
	default:
		class--
	}
	c := p.started(class)
	c.GiveOne(cache.Item[*byte]{Tag: check.PutScratch(b), Value: unsafe.SliceData(b)})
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
func (p *Pool) weight(class uint) int64 {
	if class >= cutShort {
		return int64(p.maxSize())
	}
	return int64(sizeOf(class))
}

func (p *Pool) started(class uint) *cache.Cache[*byte] {
	c := &p.classes[class]
	if c.Started() {
		return c
	}
	p.validate()
	var cfg cache.Config
	if p.MaxIdleBytes > 0 && class != unpooled { // which would reserve room that it never fills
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
