package pool

import "fmt"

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
		"the queue's sums are right":            recount == b.queue,
		"whoever was answered has been woken":   b.answered == nil,
		"each object and each New has a place":  len(b.objects)+b.creating+b.destroying <= b.places,
		"the background News are running":       b.unownedNew >= 0 && b.unownedNew+b.queue.creations <= b.creating,
		"the counters agree with the objects":   int(b.counts.Created-b.counts.Destroyed-b.counts.Detached) == len(b.objects)+b.destroying,
		"the first request cannot have places":  background || first == nil || first.missing() > b.max-b.places,
		"no place is free that a waiter needs":  !background || b.places >= b.max || b.uncovered() <= 0,
		"queueing is set exactly when it's due": b.queueing.Load() == (first != nil || b.overMax() || b.closed),
	} {
		if !holds {
			return fmt.Errorf("it is not true that %s: %d of %d places, queue %+v", rule, b.places, b.max, b.queue)
		}
	}
	return nil
}
