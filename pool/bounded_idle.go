package pool

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// An idleList is a stack that holds idle objects, and some that are on loan.
// The object on top is lent and released in place, with one compare-and-swap
// each way and no lock. Whoever finds a busy object in the way takes it out, and
// its Release then adds it to the list of the processor where that runs.
type idleList[T any] struct {
	top  atomic.Pointer[object[T]] // written under mu
	mu   sync.Mutex                // nests inside Bounded.mu
	gets uint64                    // leases begun here, by objects that have left
	_    proc.Pad
}

// idleLists has about one list per processor, and a power of two. Processors
// that share one are only slower.
type idleLists[T any] []idleList[T]

func newIdleLists[T any]() idleLists[T] {
	processors := max(runtime.GOMAXPROCS(0), runtime.NumCPU())
	return make(idleLists[T], 1<<bits.Len(uint(processors-1)))
}

func processor() int {
	id := proc.Pin()
	proc.Unpin(id)
	return id
}

func (ls idleLists[T]) home() *idleList[T] { return &ls[processor()&(len(ls)-1)] }

// add makes an object idle that is the caller's, and in no list.
func (l *idleList[T]) add(o *object[T]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o.list, o.below, o.listedAt = l, l.top.Load(), o.state.Load()&^flags
	l.top.Store(o)
	// Last, because a stale look at some top may lend it at once.
	o.state.Store(o.listedAt | listed | ended | idle)
}

// unlist takes o out of l, where it lies under above or else on top, and reports
// whether it was idle. If so it is the caller's. The caller holds l.mu.
func (l *idleList[T]) unlist(above, o *object[T]) (wasIdle bool) {
	// Once it is unlisted, its Release may add it elsewhere and write these.
	below, listedAt := o.below, o.listedAt
	o.below = nil
	s := o.state.Load()
	for !o.state.CompareAndSwap(s, s&^(listed|idle)) {
		s = o.state.Load()
	}
	l.gets += (s&^flags - listedAt) / turn
	if above != nil {
		above.below = below
	} else {
		// Only now: a search that skips an empty list must not skip an idle object.
		l.top.Store(below)
	}
	return s&idle != 0
}

// remove takes the caller's object out of l, if it is still there.
func (l *idleList[T]) remove(o *object[T]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if o.state.Load()&listed == 0 {
		return
	}
	var above *object[T]
	for next := l.top.Load(); next != o; next = next.below {
		above = next
	}
	l.unlist(above, o)
}

// lend starts a lease on any idle object, trying this processor's list first.
func (ls idleLists[T]) lend() (Lease[T], bool) {
	home := processor()
	for i := range ls {
		if l := &ls[(home+i)&(len(ls)-1)]; l.top.Load() != nil {
			if lease, ok := l.lend(); ok {
				return lease, true
			}
		}
	}
	return Lease[T]{}, false
}

func (l *idleList[T]) lend() (Lease[T], bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for o := l.top.Load(); o != nil; o = l.top.Load() {
		if l.unlist(nil, o) {
			next := o.state.Load()&^flags + turn
			o.state.Store(next)
			l.gets++
			return Lease[T]{o, next}, true
		}
	}
	return Lease[T]{}, false
}

// drain empties the lists, and returns the objects that were idle.
func (ls idleLists[T]) drain() (claimed []*object[T]) {
	for i := range ls {
		l := &ls[i]
		l.mu.Lock()
		for o := l.top.Load(); o != nil; o = l.top.Load() {
			if l.unlist(nil, o) {
				claimed = append(claimed, o)
			}
		}
		l.mu.Unlock()
	}
	return claimed
}

// expire claims the objects that have been idle since its last call, as long as
// keep stay idle. It returns them and the number that stay.
func (ls idleLists[T]) expire(keep int) (claimed []*object[T], left int) {
	for i := range ls {
		ls[i].mu.Lock()
		defer ls[i].mu.Unlock()
	}
	for i := range ls {
		n, _ := ls[i].count()
		left += n
	}
	for i := range ls {
		l := &ls[i]
		var above *object[T]
		for o := l.top.Load(); o != nil; {
			below, s := o.below, o.state.Load()
			if s&idle == 0 || s != o.seen || left <= keep || !o.state.CompareAndSwap(s, s&^idle) {
				o.seen, above = s, o
			} else {
				l.unlist(above, o)
				claimed = append(claimed, o)
				left--
			}
			o = below
		}
	}
	return claimed, left
}

// count returns the idle objects, and the leases begun on objects in the lists.
func (ls idleLists[T]) count() (idleObjects int, gets uint64) {
	for i := range ls {
		ls[i].mu.Lock()
		n, g := ls[i].count()
		ls[i].mu.Unlock()
		idleObjects, gets = idleObjects+n, gets+g
	}
	return idleObjects, gets
}

func (l *idleList[T]) count() (idleObjects int, gets uint64) {
	gets = l.gets
	for o := l.top.Load(); o != nil; o = o.below {
		s := o.state.Load()
		gets += (s&^flags - o.listedAt) / turn
		if s&idle != 0 {
			idleObjects++
		}
	}
	return idleObjects, gets
}
