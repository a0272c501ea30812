package pool

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// An idleList is a stack that holds idle objects, and some that no longer are.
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
	o.below, o.listedAt = l.top.Load(), o.state.Load()&^flags
	l.top.Store(o)
	// Last, because a stale look at some top may lend it at once.
	o.state.Store(o.listedAt | listed | ended | idle)
}

// unlist takes o out of l's books, and reports whether it was idle. If so it is
// the caller's. The caller holds l.mu, and has unlinked o.
func (l *idleList[T]) unlist(o *object[T]) (s uint64, wasIdle bool) {
	listedAt := o.listedAt
	o.below = nil // once it is unlisted, its Release may add it elsewhere
	for {
		s = o.state.Load()
		if o.state.CompareAndSwap(s, s&^(listed|idle)) {
			l.gets += (s&^flags - listedAt) / turn
			return s, s&idle != 0
		}
	}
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
	for o := l.top.Load(); o != nil; {
		below := o.below
		s, wasIdle := l.unlist(o)
		// Only now: a search that skips an empty list must not skip an idle object.
		l.top.Store(below)
		if wasIdle {
			next := s&^flags + turn
			o.state.Store(next)
			l.gets++
			return Lease[T]{o, next}, true
		}
		o = below
	}
	return Lease[T]{}, false
}

// drain empties the lists, and returns the objects that were idle.
func (ls idleLists[T]) drain() (claimed []*object[T]) {
	for i := range ls {
		l := &ls[i]
		l.mu.Lock()
		for o := l.top.Load(); o != nil; {
			below := o.below
			if _, wasIdle := l.unlist(o); wasIdle {
				claimed = append(claimed, o)
			}
			o = below
		}
		l.top.Store(nil)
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
				l.unlist(o)
				if above != nil {
					above.below = below
				} else {
					l.top.Store(below)
				}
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
