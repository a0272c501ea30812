package pool

import (
	"math"
	"time"

	"github.com/percore/percore/internal/tick"
)

// A waiter is a Get in the queue. Whoever takes it out, under Bounded.mu, also
// sends its grant, so there is exactly one and the send never blocks.
type waiter[T any] struct {
	granted    chan grant[T]
	done       <-chan struct{} // of its context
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
	w.done, w.prev, w.next, w.queued = nil, nil, nil, false
	q.len--
	w.granted <- g
}

// wait queues the caller, releases mu, and returns its grant. One that was
// made before done closed stands, so nothing has to be handed back.
func (b *Bounded[T]) wait(done <-chan struct{}) (g grant[T]) {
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
	w.done = done
	b.waiters.add(w)
	b.counts.Waits++
	b.unlock()

	if done == nil {
		g = <-w.granted
	} else {
		select {
		case g = <-w.granted:
		case <-done:
			b.mu.Lock()
			if w.queued {
				b.waiters.answer(w, grant[T]{cancelled: true})
			}
			b.unlock()
			g = <-w.granted
		}
	}
	b.addWaitTime(time.Since(start))
	if recycle {
		b.waiters.spare.Put(w)
	}
	return g
}

// addWaitTime saturates: 10,000 waiters would overflow the sum in eleven days.
func (b *Bounded[T]) addWaitTime(d time.Duration) {
	for {
		sum := b.waitTime.Load()
		if b.waitTime.CompareAndSwap(sum, sum+min(int64(d), math.MaxInt64-sum)) {
			return
		}
	}
}
