package pool

import (
	"context"
	"time"

	"github.com/percore/percore/internal/tick"
)

// A waiter is a Get in the queue. Whoever takes it out, under Bounded.mu, also
// sends its grant, so there is exactly one and the send never blocks.
type waiter[T any] struct {
	granted    chan grant[T]
	prev, next *waiter[T]
	queued     bool
}

// A waitQueue is a list, so that a waiter can leave from anywhere.
type waitQueue[T any] struct {
	first, last *waiter[T]
	len         int
	spare       Pool[*waiter[T]]
}

func (q *waitQueue[T]) add(w *waiter[T]) {
	w.prev, w.queued = q.last, true
	if q.last != nil {
		q.last.next = w
	} else {
		q.first = w
	}
	q.last = w
	q.len++
}

// answer takes w out of the queue, with g.
func (q *waitQueue[T]) answer(w *waiter[T], g grant[T]) {
	if w.prev != nil {
		w.prev.next = w.next
	} else {
		q.first = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	} else {
		q.last = w.prev
	}
	w.prev, w.next, w.queued = nil, nil, false
	q.len--
	w.granted <- g
}

func (q *waitQueue[T]) serve(g grant[T]) { q.answer(q.first, g) }

// wait queues the caller, releases mu, and returns its grant. A grant that wins
// the race with a cancellation stands, so nothing has to be handed back.
func (b *Bounded[T]) wait(ctx context.Context) (g grant[T]) {
	start := time.Now()
	// A synctest bubble needs a channel of its own, which must not leave it.
	recycle := !tick.InBubble(start)
	var w *waiter[T]
	if recycle {
		w = b.waiters.spare.Get()
	}
	if w == nil {
		w = &waiter[T]{granted: make(chan grant[T], 1)}
	}
	b.waiters.add(w)
	b.counts.Waits++
	b.unlock()

	if done := ctx.Done(); done == nil {
		g = <-w.granted
	} else {
		select {
		case g = <-w.granted:
		case <-done:
			err := ctx.Err()
			b.mu.Lock()
			if w.queued {
				b.waiters.answer(w, grant[T]{err: err})
			}
			b.unlock()
			g = <-w.granted
		}
	}
	b.waitTime.Add(int64(time.Since(start)))
	if recycle {
		b.waiters.spare.Put(w)
	}
	return g
}
