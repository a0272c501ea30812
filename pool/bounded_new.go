package pool

import (
	"context"
	"errors"
	"slices"
)

var errNewExited = errors.New("percore: BoundedConfig.New ended its goroutine")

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
		b.ager.wake() // with one more alive, MinAlive may let an idle object age out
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
	b.refill.stopPausing()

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

// backgroundState is about the calls of New that run on goroutines of their own.
type backgroundState struct {
	// These are set if NewTimeout or MinAlive is, and never change.
	ctx    context.Context // the parent of each call's; it ends at Close
	cancel context.CancelFunc

	// Under Bounded.mu.
	running    int
	unassigned int           // of those, the ones that count for any waiter
	nextEnd    chan struct{} // for Prewarm; closed when one of them ends
}

func (s *backgroundState) noteEnd() {
	s.running--
	if s.nextEnd != nil {
		close(s.nextEnd)
		s.nextEnd = nil
	}
}

// A creation is one call of New in the background. So that no more are started than
// the queue needs, each counts as an object on its way: to the request that started it,
// while that waits, and otherwise to any waiter (it is then unassigned). One that began
// before a Clear counts only for its starter. Whoever it counts for, its object goes to
// the longest waiter. Bounded.mu guards it.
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
	b.background.running++
	c, ctx := &creation[T]{starter: starter, generation: b.generation}, b.background.ctx
	if starter != nil {
		c.ticket, ctx = starter.ticket, borrowedValues{b.background.ctx, starter.ctx}
		starter.creations = append(starter.creations, c)
		b.queue.creations++
	} else {
		c.forMinAlive = true
		b.background.unassigned++
	}
	go b.runCreation(ctx, c)
}

// unassign lets c count for any waiter, now that its starter has left the queue.
func (b *Bounded[T]) unassign(c *creation[T]) {
	c.starter = nil
	if c.generation == b.generation {
		b.background.unassigned++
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
		b.background.unassigned--
	}
	b.background.noteEnd()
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

// Value asks the pool's context first. That answers only the key by which package
// context finds a parent to be cancelled with, which must be the pool's and not the Get's.
func (c borrowedValues) Value(key any) any {
	if v := c.Context.Value(key); v != nil {
		return v
	}
	return c.values.Value(key)
}

// dropPanic is deferred by a goroutine that runs a hook and has no caller to tell.
func dropPanic() { _ = recover() }
