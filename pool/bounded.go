package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/tick"
)

var (
	// ErrClosed is the error of a call on a [Bounded] that has been closed.
	ErrClosed = errors.New("percore: pool is closed")
	// ErrExhausted is the error of [Bounded.TryGet] when it would have to wait.
	ErrExhausted = errors.New("percore: pool is exhausted")
)

// BoundedConfig holds the settings of a [Bounded]. Its functions run with no
// lock held, so they may block, panic or use the pool. A panic reaches the
// caller whose call ran the function, and is dropped if there is none.
type BoundedConfig[T any] struct {
	// Max bounds the objects alive: idle, in use, being made and being
	// destroyed. It is required.
	Max int

	// New makes an object, with the context of the call that needs it. Its
	// error is that call's. It is required.
	New func(context.Context) (T, error)

	// Reset, if set, prepares an object for its next user. Release keeps its
	// result. If it returns false or panics, the object is destroyed.
	Reset func(T) (T, bool)

	// Destroy, if set, is called once for each object, and returns before
	// another is made in its place.
	Destroy func(T)

	// KeepIdle is the number of idle objects that IdleTimeout leaves.
	KeepIdle int

	// IdleTimeout, if set, destroys an object after between one and two
	// timeouts of idleness. Garbage collections never do.
	IdleTimeout time.Duration
}

func (c *BoundedConfig[T]) validate() error {
	switch {
	case c.Max <= 0:
		return fmt.Errorf("percore: BoundedConfig.Max must be positive, not %d", c.Max)
	case c.New == nil:
		return errors.New("percore: BoundedConfig.New is nil")
	case c.KeepIdle < 0:
		return fmt.Errorf("percore: BoundedConfig.KeepIdle is negative (%d)", c.KeepIdle)
	case c.KeepIdle > c.Max:
		return fmt.Errorf("percore: BoundedConfig.KeepIdle (%d) is above Max (%d)", c.KeepIdle, c.Max)
	case c.IdleTimeout < 0:
		return fmt.Errorf("percore: BoundedConfig.IdleTimeout is negative (%v)", c.IdleTimeout)
	}
	return nil
}

// A Bounded lends out at most a fixed number of costly objects, and destroys
// each exactly once. While nobody waits, processors do not contend; still, an
// idle object is within the reach of all of them, and those who wait are served
// in order.
//
// Make one with [NewBounded]. It is safe for concurrent use. A Release happens
// before the Get that next lends the object.
type Bounded[T any] struct {
	cfg  BoundedConfig[T]
	idle idleLists[T]

	// queueing sends every Get and Release through mu. It is set while someone
	// waits or is deciding whether to, and for good once closed. Get sets it
	// and then searches the idle lists; Release makes an object idle and then
	// looks at it. So one of them always sees the other.
	queueing atomic.Bool
	closed   atomic.Bool // written under mu
	schedule tick.Schedule
	_        proc.Pad

	mu      sync.Mutex
	places  int // objects alive, counting those that New or Destroy is working on
	waiters waitQueue[T]
	counts  BoundedStats    // Gets of new objects, Created, Destroyed and Waits
	drained []chan struct{} // of Shutdowns, closed when places is 0

	waitTime atomic.Int64
}

// BoundedStats describes a [Bounded]. Its counters never go down, and they add
// up exactly when no call is running.
type BoundedStats struct {
	Max       int           `json:"max"`
	Idle      int           `json:"idle"`
	InUse     int           `json:"in_use"`  // Created - Destroyed - Idle
	Waiting   int           `json:"waiting"` // Gets that are waiting now
	Gets      uint64        `json:"gets"`    // leases granted
	Created   uint64        `json:"created"`
	Destroyed uint64        `json:"destroyed"`
	Waits     uint64        `json:"waits"`        // Gets that had to wait, whatever came of it
	WaitTime  time.Duration `json:"wait_time_ns"` // of all finished waits; it stops at the largest Duration
}

// NewBounded returns an empty pool, or an error that names the bad field.
func NewBounded[T any](cfg BoundedConfig[T]) (*Bounded[T], error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	b := &Bounded[T]{cfg: cfg, idle: newIdleLists[T]()}
	if cfg.IdleTimeout > 0 {
		b.schedule.Init((*boundedAger[T])(b), cfg.IdleTimeout)
		b.schedule.Retain() // a dropped pool still owes its objects a Destroy
	}
	return b, nil
}

// Get lends an idle object, or a new one if fewer than Max are alive. Otherwise
// it waits its turn. It fails with New's error, ctx's error or [ErrClosed].
//
// A Get that waits inside a testing/synctest bubble must be woken from inside it.
func (b *Bounded[T]) Get(ctx context.Context) (Lease[T], error) { return b.get(ctx, true) }

// TryGet is like Get, but fails with [ErrExhausted] instead of waiting.
func (b *Bounded[T]) TryGet(ctx context.Context) (Lease[T], error) { return b.get(ctx, false) }

func (b *Bounded[T]) get(ctx context.Context, wait bool) (Lease[T], error) {
	if err := ctx.Err(); err != nil {
		return Lease[T]{}, err
	}
	if !b.queueing.Load() {
		if top := b.idle.home().top.Load(); top != nil {
			if l, ok := top.lend(); ok {
				return l, nil
			}
		}
		if l, ok := b.idle.lend(); ok {
			return l, nil
		}
	}
	return b.getSlow(ctx, wait)
}

func (b *Bounded[T]) getSlow(ctx context.Context, wait bool) (Lease[T], error) {
	done := ctx.Done() // the user's code, so not under mu
	b.mu.Lock()
	if b.closed.Load() {
		b.mu.Unlock()
		return Lease[T]{}, ErrClosed
	}
	var g grant[T]
	granted := false
	if b.waiters.len == 0 {
		b.queueing.Store(true)
		g, granted = b.nextGrant()
	}
	switch {
	case granted:
		b.unlock()
	case wait:
		if g = b.wait(done); g.cancelled {
			g.err = ctx.Err()
		}
	default:
		b.unlock()
		g.err = ErrExhausted
	}
	if !g.place {
		return g.lease, g.err
	}
	o, err := b.create(ctx, 1)
	if err != nil {
		return Lease[T]{}, err
	}
	return Lease[T]{o, 0}, nil
}

// A grant is the answer to a Get. It has one field set.
type grant[T any] struct {
	lease     Lease[T]
	place     bool // to make an object in
	cancelled bool // the Get's context has ended
	err       error
}

// nextGrant takes an idle object or a free place. The caller holds mu, and
// queueing is set.
func (b *Bounded[T]) nextGrant() (grant[T], bool) {
	if l, ok := b.idle.lend(); ok {
		return grant[T]{lease: l}, true
	}
	if b.places < b.cfg.Max {
		b.places++
		return grant[T]{place: true}, true
	}
	return grant[T]{}, false
}

// serve passes what has come free to those who wait and still want it. The
// caller holds mu.
func (b *Bounded[T]) serve() {
	for b.waiters.len > 0 {
		w, g, ok := b.waiters.first, grant[T]{cancelled: true}, true
		select {
		case <-w.done:
		default:
			g, ok = b.nextGrant()
		}
		if !ok {
			return
		}
		b.waiters.answer(w, g)
	}
}

// unlock brings Shutdowns and queueing up to date, and releases mu.
func (b *Bounded[T]) unlock() {
	closed := b.closed.Load()
	if closed && b.places == 0 {
		for _, c := range b.drained {
			close(c)
		}
		b.drained = nil
	}
	if queueing := closed || b.waiters.len > 0; queueing != b.queueing.Load() {
		b.queueing.Store(queueing)
	}
	b.mu.Unlock()
}

// Prewarm makes idle objects until n, or Max if that is less, are alive. It
// makes no more than that, even if some are destroyed meanwhile. It fails with
// New's error, ctx's error or [ErrClosed].
func (b *Bounded[T]) Prewarm(ctx context.Context, n int) error {
	n = min(n, b.cfg.Max)
	for made := 0; ; made++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.mu.Lock()
		closed, more := b.closed.Load(), max(b.places, made) < n
		if !closed && more {
			b.places++
		}
		b.mu.Unlock()
		switch {
		case closed:
			return ErrClosed
		case !more:
			return nil
		}
		o, err := b.create(ctx, 0)
		if err != nil {
			if ctx.Err() != nil {
				return ctx.Err() // however New worded it
			}
			return err
		}
		b.idle.home().add(o)
		b.nowIdle()
	}
}

// Stats returns the pool's counts, in a time that follows its idle objects.
func (b *Bounded[T]) Stats() BoundedStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	st := b.counts
	idle, gets := b.idle.count()
	alive := int(st.Created - st.Destroyed)
	st.Max, st.Waiting = b.cfg.Max, b.waiters.len
	st.Idle = min(idle, alive) // under traffic, one object can be met in two lists
	st.InUse = alive - st.Idle
	st.Gets += gets
	st.WaitTime = time.Duration(b.waitTime.Load())
	return st
}
