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
	// What a Release touches comes first, and together: it is often in another
	// processor's cache, and every miss is taken under the mutex.
	prev, next *request[T]
	ticket     uint64
	done       <-chan struct{} // ctx.Done(), which is the user's code and cannot run under a lock
	wake       chan struct{}   // set while its caller sleeps
	want       int
	kind       getKind
	queued     bool
	waited     bool // it is counted in Waits

	// What it holds. The objects are claimed, and not yet lent.
	inline    [1]*object[T] // the first array of objects, and all that a Get needs
	objects   []*object[T]
	creations []*creation[T]

	// Its answer, apart from what it holds.
	err        error
	panicValue any    // of a background New that it started
	places     int    // empty ones, to make objects in
	generation uint64 // in which it was given them

	ctx              context.Context
	rejections       int           // objects that it has found unfit
	replacementsLeft int           // for fresh objects that expire while it collects the rest
	ownWake          chan struct{} // what wake is outside testing/synctest bubbles

	_ [56]byte // makes 256, which the allocator aligns: no two requests share a cache line
}

func newRequest[T any]() *request[T] {
	r := new(request[T])
	r.objects = r.inline[:0]
	return r
}

// A checkState is what a request knows about an object that it holds.
type checkState uint8

const (
	unchecked checkState = iota // it has been idle or on loan
	checked                     // it has passed Check in this call
	fresh                       // it comes straight from a New that this or another Get started
)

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

func (r *request[T]) holds() int   { return len(r.objects) }
func (r *request[T]) missing() int { return r.want - r.holds() }

func (r *request[T]) contextEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *request[T]) hold(o *object[T], s checkState) {
	o.checkState = s
	r.objects = append(r.objects, o)
}

// takeAny takes away one of r's objects. It must have one.
func (r *request[T]) takeAny() *object[T] { return takeLast(&r.objects) }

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
	if r.ticket != q.lastTicket { // it has come back, so it belongs near the front
		r.prev, r.next = nil, q.first
		for r.next != nil && r.next.ticket <= r.ticket {
			r.prev, r.next = r.next, r.next.next
		}
	}
	q.link(r.prev, r)
	q.link(r, r.next)
	r.queued = true
	q.count(r, +1)
}

func (q *requestQueue[T]) remove(r *request[T]) {
	if r == q.first {
		r.prev = nil
	}
	q.link(r.prev, r.next)
	r.prev, r.next, r.queued = nil, nil, false
	q.count(r, -1)
}

// link makes two requests neighbours. Nil stands for an end of the queue. The
// first request's prev means nothing, which spares each Release a cache miss.
func (q *requestQueue[T]) link(ahead, behind *request[T]) {
	if ahead == nil {
		q.first = behind
	} else {
		ahead.next = behind
	}
	if behind == nil {
		q.last = ahead
	} else if ahead != nil {
		behind.prev = ahead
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
	return q.takeFrom(r)
}

// takeFrom takes away an object that was set aside for a queued request.
func (q *requestQueue[T]) takeFrom(r *request[T]) *object[T] {
	q.setAside--
	return r.takeAny()
}
