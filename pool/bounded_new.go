package pool

import (
	"context"
	"errors"
	"slices"
	"time"
)

// The pause after a failed New for MinAlive doubles from the first of these to
// the second: a blip costs little, and an outage gets one call a second.
const (
	firstRefillPause = 10 * time.Millisecond
	maxRefillPause   = time.Second
)

var errNewExited = errors.New("percore: BoundedConfig.New ended its goroutine")

// Prewarm makes idle objects, one by one on the caller's goroutine, until n, or
// Max if that is less, are alive. It makes no more than that, even if some are
// destroyed meanwhile. It fails with New's error, ctx's error or [ErrClosed].
func (b *Bounded[T]) Prewarm(ctx context.Context, n int) error {
	for made := 0; ; made++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.mu.Lock()
		err, generation := b.refusal(0), b.generation
		if err != nil || max(b.places, made) >= min(n, b.max) {
			b.mu.Unlock()
			return err
		}
		b.places++
		b.creating++
		b.mu.Unlock()

		o, err := b.create(ctx, generation)
		if err != nil {
			if ctx.Err() != nil {
				return ctx.Err() // however New worded it
			}
			return err
		}
		b.giveBack(o)
	}
}

// create calls New in a place that the caller has taken, and counted as
// creating, in the given generation. It returns a claimed object, or frees the place.
func (b *Bounded[T]) create(ctx context.Context, generation uint64) (*object[T], error) {
	made := false
	defer func() {
		if !made {
			b.mu.Lock()
			b.recordFailure()
			b.serveAndUnlock()
		}
	}()
	value, err := b.cfg.New(ctx)
	if err != nil {
		return nil, err
	}
	made = true

	b.mu.Lock()
	o, closed := b.recordObject(value, generation), b.closed
	b.serveAndUnlock()
	if closed {
		b.destroy(o)
		return nil, ErrClosed
	}
	if b.cfg.MinAlive > 0 {
		b.ager.wake() // one more object may let an idle one go
	}
	return o, nil
}

// recordFailure accounts for a New that made nothing. The caller holds mu.
func (b *Bounded[T]) recordFailure() {
	b.creating--
	b.places--
	b.counts.NewErrors++
}

// recordObject accounts for the result of a New that began in the given
// generation, and returns it claimed. The caller holds mu.
func (b *Bounded[T]) recordObject(value T, generation uint64) *object[T] {
	b.creating--
	b.counts.Created++
	b.refill.pause = 0

	now := b.now()
	o := &object[T]{pool: b, value: value, born: now, idleSince: now, index: len(b.objects)}
	o.state.Store(ended)
	b.objects = append(b.objects, o)
	if generation != b.generation {
		o.condemn()
	}
	if b.cfg.MaxLifetime > 0 {
		b.limitLife(o)
	}
	if b.cfg.OnLeak != nil {
		o.leak = newLeakWatch(&o.state, b.cfg.LeakTimeout, b.cfg.OnLeak)
	}
	return o
}

// A creation is a call of New on a goroutine of its own. It is counted with its
// starter while that waits, then in Bounded.unownedNew, unless a Clear has made
// it useless to later Gets. Bounded.mu guards it.
type creation[T any] struct {
	starter     *request[T] // nil once that has been answered, and for MinAlive
	ticket      uint64      // the starter's
	generation  uint64
	forMinAlive bool
}

// startCreation takes a free place and starts New in it, for a queued request
// or, if that is nil, for MinAlive. The caller holds mu.
func (b *Bounded[T]) startCreation(starter *request[T]) {
	b.places++
	b.creating++
	c, ctx := &creation[T]{starter: starter, generation: b.generation}, b.open
	if starter != nil {
		c.ticket, ctx = starter.ticket, borrowedValues{b.open, starter.ctx}
		starter.creations = append(starter.creations, c)
		b.queue.creations++
	} else {
		c.forMinAlive = true
		b.refill.running++
		b.unownedNew++
	}
	go b.runCreation(ctx, c)
}

// disown lets c count for any waiter, now that its starter has left the queue.
func (b *Bounded[T]) disown(c *creation[T]) {
	c.starter = nil
	if c.generation == b.generation {
		b.unownedNew++
	}
}

func (b *Bounded[T]) runCreation(ctx context.Context, c *creation[T]) {
	defer dropPanic() // of Destroy, if the object turns out to be unwanted
	var value T
	err := errNewExited
	defer func() { b.finishCreation(c, value, err, recover()) }()
	if b.cfg.NewTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.cfg.NewTimeout)
		defer cancel()
	}
	value, err = b.cfg.New(ctx)
}

func (b *Bounded[T]) finishCreation(c *creation[T], value T, err error, panicValue any) {
	b.mu.Lock()
	if r := c.starter; r != nil {
		takeAt(&r.creations, slices.Index(r.creations, c))
		b.queue.creations--
	} else if c.generation == b.generation {
		b.unownedNew--
	}
	if c.forMinAlive {
		b.refill.running--
	}
	if err == nil {
		if o := b.recordObject(value, c.generation); !b.deliverAndUnlock(c, o) {
			b.dispose(o)
		}
		return
	}
	b.recordFailure()
	if r := c.starter; r != nil {
		r.panicValue = panicValue
		b.answer(r, err)
	} else if c.forMinAlive {
		b.pauseRefill()
	}
	b.serveAndUnlock()
}

// borrowedValues is the pool's context, with the values of a Get's.
type borrowedValues struct {
	context.Context
	values context.Context
}

// Value asks the pool's context first. That has only the key by which package
// context finds what cancels a context, and it must not find the Get's.
func (c borrowedValues) Value(key any) any {
	if v := c.Context.Value(key); v != nil {
		return v
	}
	return c.values.Value(key)
}

// refillState is the work for MinAlive. While New succeeds, all the missing
// objects are made at once. After a failure they are tried one at a time, with
// pauses, until any New succeeds.
type refillState struct {
	running int           // calls of New
	pause   time.Duration // the latest; 0 after a success
	retry   *alarm        // set during a pause

	// heldBy counts the running Gets that have rejected more than MinAlive
	// objects. The work waits for them: if Check refuses whatever New makes, it
	// would otherwise feed such a Get for ever.
	heldBy int
}

// needsRefill reports whether to start a New for MinAlive. The caller holds mu.
func (b *Bounded[T]) needsRefill() bool {
	return b.places < b.cfg.MinAlive && !b.closed && b.refill.heldBy == 0 &&
		b.refill.retry == nil && (b.refill.pause == 0 || b.refill.running == 0)
}

// pauseRefill follows a failure. The caller holds mu.
func (b *Bounded[T]) pauseRefill() {
	if b.closed || b.refill.retry != nil {
		return
	}
	b.refill.pause = min(max(2*b.refill.pause, firstRefillPause), maxRefillPause)
	b.refill.retry = newAlarm(b.refill.pause, func() {
		b.mu.Lock()
		b.refill.retry = nil
		b.serveAndUnlock()
	})
}

// dropPanic is deferred by a goroutine that runs a hook and has no caller to tell.
func dropPanic() { _ = recover() }
