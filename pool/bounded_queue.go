package pool

import (
	"context"
	"math"
)

// A getKind says how far a Get goes for an object.
type getKind uint8

const (
	waitingGet getKind = iota // Get and GetMany
	tryGet                    // may make an object, but waits for no Release
	idleGet                   // takes only what is idle
)

// A request's ticket is its rank in the queue, lowest first. It keeps it for the
// whole call, and so keeps its turn if it has to come back for another object.
const (
	// aheadOfAll is for a call that found its objects while nobody was waiting.
	aheadOfAll = 0
	// noTicket is for one that has yet to get in line.
	noTicket = math.MaxUint64
)

// A request is a Get of any kind that needs more than one look at the idle
// lists. While it is queued, Bounded.mu guards it. Otherwise it is its caller's.
type request[T any] struct {
	ctx    context.Context
	done   <-chan struct{} // ctx.Done(), which is the user's code and cannot run under a lock
	kind   getKind
	want   int
	ticket uint64

	rejections int // objects that it has found unfit

	// What it holds. The objects are claimed, and not yet lent.
	unchecked []*object[T] // they have been idle or on loan
	checked   []*object[T] // they have passed Check in this call
	fresh     []*object[T] // they were made for this call
	places    int          // empty ones, to make objects in
	creations []*creation[T]

	// Its answer, apart from what it holds.
	err        error
	panicValue any    // of a background New that it started
	generation uint64 // in which it was given places

	queued     bool
	waited     bool          // it is counted in Waits
	wake       chan struct{} // set while its caller sleeps
	ownWake    chan struct{} // what wake is outside testing/synctest bubbles
	prev, next *request[T]
}

// prepareToSleep gives r a channel to be woken by. A testing/synctest bubble needs
// one of its own, which must not leave it.
func (r *request[T]) prepareToSleep(inBubble bool) {
	if inBubble {
		r.wake = make(chan struct{}, 1)
		return
	}
	if r.ownWake == nil {
		r.ownWake = make(chan struct{}, 1)
	}
	r.wake = r.ownWake
}

func (r *request[T]) holds() int   { return len(r.unchecked) + len(r.checked) + len(r.fresh) }
func (r *request[T]) missing() int { return r.want - r.holds() }

func (r *request[T]) contextEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// takeAny takes away one of r's objects, or returns nil if it has none.
func (r *request[T]) takeAny() *object[T] {
	switch {
	case len(r.unchecked) > 0:
		return takeLast(&r.unchecked)
	case len(r.checked) > 0:
		return takeLast(&r.checked)
	case len(r.fresh) > 0:
		return takeLast(&r.fresh)
	}
	return nil
}

func takeLast[E any](s *[]*E) *E { return takeAt(s, len(*s)-1) }

// takeAt removes an element, and moves the last one into its place.
func takeAt[E any](s *[]*E, i int) *E {
	all, last := *s, len(*s)-1
	e := all[i]
	all[i] = all[last]
	all[last] = nil
	*s = all[:last]
	return e
}

// A requestQueue is a list in order of tickets, with sums over its requests.
type requestQueue[T any] struct {
	first, last *request[T]
	lastTicket  uint64

	len       int
	tryGets   int
	wanted    int // objects asked for
	setAside  int // of those, the ones that the requests hold
	creations int // background News that they have started
}

func (q *requestQueue[T]) missing() int { return q.wanted - q.setAside }

// insert puts r behind every request whose ticket is not higher.
func (q *requestQueue[T]) insert(r *request[T]) {
	r.prev, r.next = q.last, nil
	if q.last != nil && q.last.ticket > r.ticket { // it has come back, so it belongs near the front
		r.next = q.first
		for r.next.ticket <= r.ticket {
			r.next = r.next.next
		}
		r.prev = r.next.prev
	}
	q.link(r.prev, r)
	q.link(r, r.next)
	r.queued = true
	q.count(r, +1)
}

func (q *requestQueue[T]) remove(r *request[T]) {
	q.link(r.prev, r.next)
	r.prev, r.next, r.queued = nil, nil, false
	q.count(r, -1)
}

// link makes two requests neighbours. Nil stands for an end of the queue.
func (q *requestQueue[T]) link(ahead, behind *request[T]) {
	if ahead != nil {
		ahead.next = behind
	} else {
		q.first = behind
	}
	if behind != nil {
		behind.prev = ahead
	} else {
		q.last = ahead
	}
}

func (q *requestQueue[T]) count(r *request[T], sign int) {
	q.len += sign
	q.wanted += sign * r.want
	q.setAside += sign * r.holds()
	q.creations += sign * len(r.creations)
	if r.kind == tryGet {
		q.tryGets += sign
	}
}

// takeFromBehind takes away an object from a request behind the first. One of
// them must hold one.
func (q *requestQueue[T]) takeFromBehind() *object[T] {
	r := q.first.next
	for r.holds() == 0 {
		r = r.next
	}
	q.setAside--
	return r.takeAny()
}
