package pool

import (
	"errors"
	"fmt"
)

// This file decides who gets what. All of it runs under Bounded.mu, but for
// takeBack and announceIdle, which decide whether to lock it. "News" are running
// calls of BoundedConfig.New, and a place is the room for one object under Max.
//
// A Get that cannot help itself to idle objects joins the queue, whatever its
// kind. Every change that could help a waiter is followed by serve, which
// leaves these true:
//
//  1. The first request cannot be given anything: an idle object, places for
//     all that it lacks or, failing those, an object that a later request holds.
//  2. With NewTimeout, no place is free while the queue lacks more objects than
//     there are News running for it.
//  3. queueing is set if, and only if, the queue is not empty, there are more
//     objects than Max, or the pool is closed.
//
// No wake-up is lost. Places, Max and the queue change only under mu, so rule 1
// is restored at once. The one thing that happens outside mu is that an object
// becomes idle, and for that the two sides do the same steps in opposite order:
//
//	Get (join), or SetMax         Release (announceIdle)
//	sets queueing                 makes its object idle
//	searches the idle lists       loads queueing
//
// All four are sequentially consistent, so the search finds the object, or the
// Release sees the flag and serves the queue. If a third Get takes the object in
// between, it loaded queueing before that was set. It has overtaken nobody, and
// its own Release sees the flag.
//
// Nobody deadlocks or starves who holds no other lease. Only the first request
// is given anything, it wants at most Max, and it may take what later ones hold.
// So all that it waits for is on loan or in a hook, and comes back. Newcomers see
// queueing, and get later tickets.

// errContextEnded stands for the error of a request's context, which is the
// user's code and cannot be asked under a lock.
var errContextEnded = errors.New("percore: the context has ended")

// saturated reports whether requests wait, and only a Release can help them. While
// that stays true, one more waiter or one less leaves the rules as they were, so
// serve can be skipped: an object that has become idle since the last search is
// about to be announced by whoever made it so.
func (b *Bounded[T]) saturated() bool {
	return b.queue.len > 0 && b.places >= b.max && b.queue.setAside == 0 && b.queue.tryGets == 0
}

func (b *Bounded[T]) joinAndServe(r *request[T]) {
	onlyWaits := b.saturated() && r.kind == waitingGet && r.places == 0 && r.holds() == 0
	b.join(r)
	if !onlyWaits {
		b.serve()
	}
}

// join gets r in line, or answers it. In the same step it takes back r's empty
// places, so that nobody behind r can get them first.
func (b *Bounded[T]) join(r *request[T]) {
	b.places -= r.places
	r.places = 0
	if r.ticket == noTicket {
		b.queue.lastTicket++
		r.ticket = b.queue.lastTicket
	}
	if r.err = b.refusal(r.want); r.err != nil {
		return
	}
	if !b.queueing.Load() {
		// This search is an extra one: handOut makes the one that must follow the
		// flag. Without it, the Gets that one short spell of queueing sent to mu
		// would each set the flag again, and send others after them: a convoy
		// that never ends, though nobody has to wait.
		if b.claimIdle(r); r.missing() == 0 {
			return
		}
		b.queueing.Store(true)
	}
	b.queue.insert(r)
	if r.kind == waitingGet {
		return
	}
	b.handOut()
	mayWaitForNew := r.kind == tryGet && b.cfg.NewTimeout > 0 && b.places < b.max
	if r.queued && !mayWaitForNew {
		b.answer(r, ErrExhausted)
	}
}

// refusal returns the reason why a Get of n objects can never be served, if any.
func (b *Bounded[T]) refusal(n int) error {
	switch {
	case b.closed:
		return ErrClosed
	case n > b.max:
		return fmt.Errorf("percore: GetMany of %d objects from a pool whose Max is %d", n, b.max)
	}
	return nil
}

// dismissRefused answers the requests that Close or SetMax has made hopeless.
func (b *Bounded[T]) dismissRefused() {
	for r := b.queue.first; r != nil; {
		next := r.next
		if err := b.refusal(r.want); err != nil {
			b.answer(r, err)
		}
		r = next
	}
}

// takeBack returns a claimed object to the pool. If the pool no longer wants it,
// takeBack retires it and reports false. The caller does not hold mu.
func (b *Bounded[T]) takeBack(o *object[T]) (kept bool) {
	if !b.queueing.Load() && b.idle.makeIdle(o) {
		b.announceIdle()
		return true
	}
	b.mu.Lock()
	return b.receiveAndUnlock(o, unchecked)
}

// announceIdle must be called after making an object idle outside mu. It serves any
// waiter whose search came too early to find the object.
func (b *Bounded[T]) announceIdle() {
	b.ager.wake()
	if b.queueing.Load() {
		b.mu.Lock()
		b.shedSurplusAndUnlock()
	}
}

// receive passes on a claimed object, or retires it if it is condemned or one too many.
func (b *Bounded[T]) receive(o *object[T], s checkState) (kept bool) {
	if o.isCondemned() || b.overMax() {
		b.retire(o)
		return false
	}
	b.pass(o, s)
	return true
}

func (b *Bounded[T]) receiveAndUnlock(o *object[T], s checkState) (kept bool) {
	if kept = b.receive(o, s); kept && b.saturated() {
		b.unlockAndWake() // o has gone to a waiter
		return true
	}
	b.serveAndUnlock()
	if kept {
		b.ager.wake()
	}
	return kept
}

// shedSurplusAndUnlock destroys idle objects while there are more than Max.
func (b *Bounded[T]) shedSurplusAndUnlock() {
	var surplus []*object[T]
	for b.overMax() {
		o := b.idle.claim()
		if o == nil {
			break
		}
		b.retire(o)
		surplus = append(surplus, o)
	}
	b.serveAndUnlock()
	b.disposeAll(surplus)
}

// overMax reports whether more than Max places will still be taken once the
// retired objects are gone.
func (b *Bounded[T]) overMax() bool { return b.places-b.destroying > b.max }

func (b *Bounded[T]) serveAndUnlock() {
	b.serve()
	b.unlockAndWake()
}

// serve restores the three rules, and sees to MinAlive and Shutdown.
func (b *Bounded[T]) serve() {
	b.handOut()
	if b.cfg.NewTimeout > 0 {
		b.createForQueue()
		for b.dismissTryGets() { // another request may now be the first
			b.handOut()
			b.createForQueue()
		}
	}
	if b.cfg.MinAlive > 0 {
		b.createForMinAlive() // after the queue, which has the first right to a place
	}
	if b.closed && b.places == 0 {
		for _, c := range b.drained {
			close(c)
		}
		b.drained = nil
	}
	if queueing := b.queue.len > 0 || b.overMax() || b.closed; queueing != b.queueing.Load() {
		b.queueing.Store(queueing)
	}
}

// unlockAndWake releases mu, and wakes those who have been answered.
func (b *Bounded[T]) unlockAndWake() {
	r := b.answered
	b.answered = nil
	b.mu.Unlock()

	for r != nil { // waking can take a system call, so not under mu
		next := r.next
		r.next = nil
		r.wake <- struct{}{}
		r = next
	}
}

// handOut restores rule 1. Each round answers the first request, or gives it one more
// object, so the loop ends.
//
// It looks at a request's context only when it has something to give, so that a call
// from outside a testing/synctest bubble does not touch the channels of a Get that
// waits inside.
func (b *Bounded[T]) handOut() {
	for r := b.queue.first; r != nil; r = b.queue.first {
		// Above Max, an idle object is for its Release to destroy.
		if !b.overMax() {
			if o := b.idle.claim(); o != nil {
				b.pass(o, unchecked)
				continue
			}
		}
		if b.places >= b.max && b.queue.setAside == 0 {
			return // the usual end, which need not fetch r from another processor's cache
		}
		makesItsOwn := b.cfg.NewTimeout == 0 && r.kind != idleGet && r.missing() <= b.max-b.places
		switch {
		case !makesItsOwn && !b.needsWhatOthersHold(r):
			return
		case r.contextEnded():
			b.answer(r, errContextEnded)
		case makesItsOwn:
			r.places, r.generation = r.missing(), b.generation
			b.places += r.places
			b.creating++ // only one: r makes one object, and joins again for the rest
			b.answer(r, nil)
		default:
			b.give(r, b.queue.takeFromBehind(), unchecked)
		}
	}
}

// needsWhatOthersHold reports whether the first request should take an object
// that is set aside for a later one, because no New can make up its lack. A later
// one holds objects if it claimed them before it joined, or if it was first until
// an earlier one came back after Check.
func (b *Bounded[T]) needsWhatOthersHold(first *request[T]) bool {
	return first.kind == waitingGet && b.queue.setAside > first.holds() &&
		first.missing()-b.queue.creations-b.background.unassigned > max(b.max-b.places, 0)
}

// deliverAndUnlock passes on the object that a background New has made, or retires it.
func (b *Bounded[T]) deliverAndUnlock(c *creation[T], o *object[T]) (kept bool) {
	// A Clear during New has condemned the object, but does not forbid it to a
	// Get that started earlier. Without this, frequent Clears could starve one.
	if o.isCondemned() && c.starter != nil && !b.overMax() {
		if r := b.longestWaiter(); r != nil && r.ticket <= c.ticket {
			b.give(r, o, fresh)
			b.serveAndUnlock()
			return true
		}
	}
	if c.forMinAlive {
		return b.receiveAndUnlock(o, unchecked)
	}
	return b.receiveAndUnlock(o, fresh)
}

// pass gives a claimed object, which is not condemned, to the longest waiter
// that still wants it, or else makes it idle.
func (b *Bounded[T]) pass(o *object[T], s checkState) {
	if r := b.longestWaiter(); r != nil {
		b.give(r, o, s)
	} else {
		b.idle.makeIdle(o) // cannot fail: nothing is condemned without mu
	}
}

// longestWaiter returns the first request whose context has not ended, or nil,
// and answers those before it.
func (b *Bounded[T]) longestWaiter() *request[T] {
	for b.queue.first != nil && b.queue.first.contextEnded() {
		b.answer(b.queue.first, errContextEnded)
	}
	return b.queue.first
}

func (b *Bounded[T]) give(r *request[T], o *object[T], s checkState) {
	r.hold(o, s)
	b.queue.setAside++
	if r.missing() == 0 {
		b.answer(r, nil)
	}
}

// answer takes r out of the queue. It is the only way out, so a request that
// sleeps is woken exactly once. After an error, r's caller gives back what r holds.
func (b *Bounded[T]) answer(r *request[T], err error) {
	b.queue.remove(r)
	r.err = err
	for len(r.creations) > 0 {
		b.unassign(takeLast(&r.creations))
	}
	if r.wake != nil {
		r.next, b.answered = b.answered, r
	}
}

// shortfall is the number of objects that the queue lacks, beyond those that
// background News are making.
func (b *Bounded[T]) shortfall() int {
	return b.queue.missing() - b.queue.creations - b.background.unassigned
}

// createForQueue restores rule 2.
func (b *Bounded[T]) createForQueue() {
	for b.places < b.max && b.shortfall() > 0 {
		b.startCreation(b.firstWithoutNew())
	}
}

// firstWithoutNew returns the longest waiter that lacks a New. There must be one.
// Unassigned News count for the earliest requests that need them.
func (b *Bounded[T]) firstWithoutNew() *request[T] {
	lacks := func(r *request[T]) int { return r.missing() - len(r.creations) }
	if last := b.queue.last; lacks(last) >= b.shortfall() {
		return last // spares each newcomer a walk past all the others
	}
	unassigned := b.background.unassigned
	for r := b.queue.first; ; r = r.next {
		if unassigned -= lacks(r); unassigned < 0 {
			return r
		}
	}
}

// dismissTryGets fails each TryGet whose object will not come from a running
// New. That happens when Clear or SetMax spoils a New that it was counting on.
func (b *Bounded[T]) dismissTryGets() (dismissed bool) {
	if b.shortfall() <= 0 {
		return false
	}
	coming, tryGets := b.queue.creations+b.background.unassigned, b.queue.tryGets
	for r := b.queue.first; tryGets > 0; {
		next := r.next
		coming -= r.missing()
		if r.kind == tryGet {
			if tryGets--; coming < 0 {
				b.answer(r, ErrExhausted)
				dismissed = true
			}
		}
		r = next
	}
	return dismissed
}
