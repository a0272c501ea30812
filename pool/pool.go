package pool

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/percore/percore/internal/cache"
	"github.com/percore/percore/internal/check"
)

// A Pool keeps idle objects of type T for reuse, and lets go of those that stay
// unused. It stores T by value, so slices and structs cost no allocation.
//
// The zero Pool is ready to use, needs no closing, and is collected with its
// objects once unreachable. It is safe for concurrent use and must not be
// copied after first use. Put(x) happens before the Get that returns x.
//
// Set the fields before first use; only New may be assigned later, while no
// call is running. A negative setting, or KeepIdle above a set MaxIdle, panics
// at first use. New and Reset run on the caller's goroutine with nothing held,
// so they may block, panic or use the pool.
//
// Each busy processor keeps up to 64 objects to itself. So a Get can miss while
// objects are idle, and a Put can be refused a little below MaxIdle. For an
// exact cap or a destructor, use [Bounded].
type Pool[T any] struct {
	// New makes an object when Get finds none. If New is nil, Get returns the
	// zero T.
	New func() T

	// Reset, if set, prepares an object for its next user. Put keeps Reset's
	// result, unless that is nil or Reset returns false.
	Reset func(T) (T, bool)

	// KeepIdle is the number of idle objects that ageing leaves. It does not
	// create any; see [Pool.Prewarm].
	KeepIdle int

	// MaxIdle, if set, bounds the idle objects of all processors together.
	MaxIdle int

	// IdleTimeout, if set, ages objects by the clock: one goes after between
	// one and two timeouts of idleness, or up to a second later if a busy
	// processor was keeping it. Otherwise an object that is used once per
	// garbage collection stays, and an idle one normally goes in the third.
	IdleTimeout time.Duration

	cache cache.Cache[T]
}

// Stats describes a [Pool]. Its counters never go down, and they add up exactly
// when no call is running.
type Stats struct {
	Hits    uint64 `json:"hits"`    // objects handed out again
	Misses  uint64 `json:"misses"`  // objects wanted when none was at hand
	Puts    uint64 `json:"puts"`    // objects offered, nil ones aside
	Refused uint64 `json:"refused"` // of those, the ones that Reset or MaxIdle turned away
	Evicted uint64 `json:"evicted"` // objects dropped by ageing or Clear
	Idle    int    `json:"idle"`    // Puts - Refused - Evicted - Hits
}

// Get returns an idle object, or else the result of New. The pool keeps no
// reference to it, and the caller need not give it back.
func (p *Pool[T]) Get() T {
	return inlineGet(func() T {
		if x, ok := p.cache.TryGet(); ok {
			return x
		}
		return p.getSlow()
	})
}

func (p *Pool[T]) getSlow() T {
	if x, ok := p.getIdleSlow(); ok {
		return x
	}
	return p.create()
}

// GetIdle is like Get, but reports false instead of calling New.
func (p *Pool[T]) GetIdle() (T, bool) {
	return inlineGetIdle(func() (T, bool) {
		if x, ok := p.cache.TryGet(); ok {
			return x, true
		}
		return p.getIdleSlow()
	})
}

func (p *Pool[T]) getIdleSlow() (T, bool) {
	it, ok := p.started().TakeOne()
	it.Tag.Get()
	return it.Value, ok
}

func (p *Pool[T]) create() (x T) {
	if p.New != nil {
		x = p.New()
	}
	return x
}

// Put offers x for reuse; the caller must not use it afterwards. It need not
// have come from Get. A nil pointer, slice, map, channel, function or interface
// is ignored.
func (p *Pool[T]) Put(x T) {
	inlinePut(x, func(x T) {
		if word := firstWord(x); word == 0 || cache.Instrumented {
			p.checkAndPutSlow(x)
			return
		}
		if p.Reset != nil {
			var ok bool
			x, ok = p.Reset(x)
			if word := firstWord(x); word == 0 || !ok {
				p.checkResetAndPutSlow(x, ok)
				return
			}
		}
		if !p.cache.TryPut(x) {
			p.putSlow(x)
		}
	})
}

// checkAndPutSlow is Put for an x that may be nil, or that the checked build must see.
//
//go:noinline
func (p *Pool[T]) checkAndPutSlow(x T) {
	if x, ok := p.admit(x); ok && !p.cache.TryPut(x) {
		p.putSlow(x)
	}
}

// checkResetAndPutSlow finishes a Put whose Reset may have refused the object.
//
//go:noinline
func (p *Pool[T]) checkResetAndPutSlow(x T, ok bool) {
	if !ok || isNil(x) {
		p.started().Refuse()
	} else if !p.cache.TryPut(x) {
		p.putSlow(x)
	}
}

func (p *Pool[T]) putSlow(x T) { p.started().GiveOne(item(x)) }

// item wraps x for the cache. The checked build counts x as idle from here on.
func item[T any](x T) cache.Item[T] { return cache.Item[T]{Tag: check.Put(x), Value: x} }

// admit returns what to keep in place of x, if anything, and counts a refusal.
func (p *Pool[T]) admit(x T) (T, bool) {
	c := p.started()
	if isNil(x) {
		return x, false
	}
	x, ok := p.reset(x)
	if !ok {
		c.Refuse()
	}
	return x, ok
}

func (p *Pool[T]) reset(x T) (T, bool) {
	if p.Reset == nil {
		return x, true
	}
	check.NotIdle(x) // before Reset can touch or refuse it
	x, ok := p.Reset(x)
	return x, ok && !isNil(x)
}

// Prewarm puts n results of New where every goroutine can get them. They age
// like any others, so set KeepIdle to make them last. It panics if New is nil.
func (p *Pool[T]) Prewarm(n int) {
	c := p.started()
	if p.New == nil {
		panic("percore: Pool.Prewarm needs Pool.New")
	}
	for range n {
		if x, ok := p.admit(p.New()); ok {
			c.Share(item(x))
		}
	}
}

// Clear evicts every idle object, whatever KeepIdle says. No Get that starts
// afterwards returns an object that was Put before.
func (p *Pool[T]) Clear() {
	if p.used() {
		p.cache.Clear()
	}
}

// Stats returns the pool's counts. The first call after a Clear of a busy pool
// may stop the world for a moment, as [runtime.ReadMemStats] does.
func (p *Pool[T]) Stats() Stats {
	if !p.used() {
		return Stats{}
	}
	return Stats(p.cache.Stats())
}

// used reports whether the cache has started, and checks the settings if not.
func (p *Pool[T]) used() bool {
	if p.cache.Started() {
		return true
	}
	p.validate()
	return false
}

func (p *Pool[T]) started() *cache.Cache[T] {
	if !p.cache.Started() {
		p.start()
	}
	return &p.cache
}

func (p *Pool[T]) start() {
	p.validate()
	cfg := cache.Config{KeepIdle: p.KeepIdle, IdleTimeout: p.IdleTimeout}
	if p.MaxIdle > 0 {
		cfg.Quota = cache.Quota{Budget: new(cache.Budget), Limit: int64(p.MaxIdle), Weight: 1}
	}
	p.cache.Start(cfg)
}

func (p *Pool[T]) validate() {
	switch {
	case p.KeepIdle < 0:
		panic(fmt.Sprintf("percore: Pool.KeepIdle is negative (%d)", p.KeepIdle))
	case p.MaxIdle < 0:
		panic(fmt.Sprintf("percore: Pool.MaxIdle is negative (%d)", p.MaxIdle))
	case p.IdleTimeout < 0:
		panic(fmt.Sprintf("percore: Pool.IdleTimeout is negative (%v)", p.IdleTimeout))
	case p.MaxIdle > 0 && p.KeepIdle > p.MaxIdle:
		panic(fmt.Sprintf("percore: Pool.KeepIdle (%d) is above MaxIdle (%d)", p.KeepIdle, p.MaxIdle))
	}
}

// firstWord is the quick half of isNil: if it is not zero, x is not nil. Whatever can
// be nil takes at most three aligned words, and is nil when the first is zero.
func firstWord[T any](x T) uintptr {
	const word = unsafe.Sizeof(uintptr(0))
	if unsafe.Sizeof(x)-1 < 3*word && unsafe.Alignof(x) == word {
		return *(*uintptr)(unsafe.Pointer(&x))
	}
	return 1
}

func isNil[T any](x T) bool {
	if firstWord(x) != 0 {
		return false
	}
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return true
	}
	return false
}
