package pool

import (
	"context"
	"fmt"
)

// BeginGetMany is a GetMany that stops after its look at the idle lists. The
// function that it returns does the rest, and then gives the objects back.
func (b *Bounded[T]) BeginGetMany(ctx context.Context, n int) (resume func() error) {
	r := b.beginRequest(ctx, waitingGet, n)
	b.claimIdle(r)
	return func() error {
		defer b.endRequest(r)
		return b.fill(r)
	}
}

// CheckRules reports a breach of the rules in bounded_serve.go, or a count that
// disagrees with what it counts. It may be called at any time.
func (b *Bounded[T]) CheckRules() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	recount := requestQueue[T]{first: b.queue.first, last: b.queue.last, lastTicket: b.queue.lastTicket}
	for r := b.queue.first; r != nil; r = r.next {
		recount.count(r, +1)
		if r.missing() <= 0 || r.want > b.max || r.next != nil && (r.next.ticket < r.ticket || r.next.prev != r) {
			return fmt.Errorf("a request should not be where it is in the queue: %+v", r)
		}
	}
	first, background := b.queue.first, b.cfg.NewTimeout > 0
	for rule, holds := range map[string]bool{
		"the queue's sums are right":                recount == b.queue,
		"whoever was answered has been woken":       b.answered == nil,
		"each object and each New has a place":      len(b.objects)+b.creating+b.destroying <= b.places,
		"the background News are running":           b.background.unassigned >= 0 && b.background.unassigned+b.queue.creations <= b.background.running,
		"each background New has a place":           b.background.running <= b.creating,
		"the counters agree with the objects":       int(b.counts.Created-b.counts.Destroyed-b.counts.Detached) == len(b.objects)+b.destroying,
		"the first request cannot have places":      background || first == nil || first.missing() > b.max-b.places,
		"the first request cannot take from others": first == nil || !b.needsWhatOthersHold(first),
		"no place is free that a waiter needs":      !background || b.places >= b.max || b.shortfall() <= 0,
		"queueing is set exactly when it's due":     b.queueing.Load() == (first != nil || b.overMax() || b.closed),
	} {
		if !holds {
			return fmt.Errorf("it is not true that %s: %d of %d places, queue %+v", rule, b.places, b.max, b.queue)
		}
	}
	return nil
}
