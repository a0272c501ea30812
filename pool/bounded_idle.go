package pool

import (
	"sync"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// An idleList is a stack that holds idle objects, and some that are busy.
// The object on top is lent and released in place, with no lock and no write to
// the list. Whoever finds a busy object in the way takes it out, and its Release
// then adds it to the list of the processor where that runs.
type idleList[T any] struct {
	top atomic.Pointer[object[T]] // written under mu
	mu  sync.Mutex                // nests inside Bounded.mu
	_   proc.Pad
}

// idleLists has shardCount lists.
type idleLists[T any] []idleList[T]

func (ls idleLists[T]) home() *idleList[T] { return &ls[processor()&(len(ls)-1)] }

// claim returns any idle object, or nil. It tries this processor's list first.
// It does not return nil if some object stays idle throughout the call.
func (ls idleLists[T]) claim() *object[T] {
	home := processor()
	for i := range ls {
		if l := &ls[(home+i)&(len(ls)-1)]; l.top.Load() != nil {
			if o := l.claim(); o != nil {
				return o
			}
		}
	}
	return nil
}

func (l *idleList[T]) claim() *object[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	for o := l.top.Load(); o != nil; o = l.top.Load() {
		if l.unlist(o) {
			return o
		}
	}
	return nil
}

// makeIdle gives up the caller's claim on o. It reports false, and leaves the
// claim, if o is condemned.
func (ls idleLists[T]) makeIdle(o *object[T]) bool {
	for {
		switch s := o.state.Load(); {
		case s&condemned != 0:
			return false
		case s&listed == 0:
			if ls.home().push(o, s) {
				return true
			}
		case o.state.CompareAndSwap(s, s|idle):
			return true
		}
	}
}

// push makes the caller's object, which is in no list, idle in l. It fails if
// the object's state is no longer s.
func (l *idleList[T]) push(o *object[T], s uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	o.list, o.below = l, l.top.Load()
	if o.below != nil {
		o.below.above = o
	}
	l.top.Store(o)
	// The links come first: a Get that loaded o from a top, however long ago, can
	// claim it without l.mu as soon as it is idle.
	if !o.state.CompareAndSwap(s, s|listed|idle) {
		l.unlist(o)
		return false
	}
	return true
}

// unlist takes o out of l, and reports whether it was idle. If so the caller has
// claimed it. The caller holds l.mu.
func (l *idleList[T]) unlist(o *object[T]) (claimed bool) {
	// Finish with o's links before clearing listed. After that, its owner may push it
	// on another list, and write them.
	above, below := o.above, o.below
	o.above, o.below = nil, nil
	s := o.state.And(^uint64(listed | idle))
	if below != nil {
		below.above = above
	}
	if above != nil {
		above.below = below
	} else {
		// top changes after listed is cleared. Until then a Release can make o idle
		// in place, and a search would miss it if the list already looked empty.
		l.top.Store(below)
	}
	return s&idle != 0
}

// leaveList takes the caller's object out of its list, if it is in one.
func (o *object[T]) leaveList() {
	l := o.list
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if o.state.Load()&listed != 0 {
		l.unlist(o)
	}
}
