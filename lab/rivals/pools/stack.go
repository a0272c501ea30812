package pools

import (
	"math"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// A stack of recycled nodes is open to the ABA fault. A pop reads the top, A,
// and the node below it, B. Others pop A, pop B and push A. The first pop's CAS
// still finds A on top, and installs B, which has an owner. The garbage
// collector is no help, since A was never freed.
//
// So the head holds a version that every change raises, and the stale CAS
// fails. Go has no two-word CAS and a pointer has no room for a version, so
// the head names its top object by a 16-bit handle, and the other 48 bits are
// the version. That wraps after 2^48 changes: weeks, all of which one pop would
// have to sleep through.
//
// It takes no extra atomic operation. It costs one dependent load in a pop,
// from handle to object (BenchmarkABASafety measures it), and a table of 512
// KiB a pool that keeps every object alive for as long as the pool is.
const (
	handleMask = math.MaxUint16
	oneVersion = handleMask + 1
)

// A handle is an index into a table; 0 is no object.
type handle uint16

type table struct {
	objects [handleMask + 1]*Object // an entry is set once, before its handle is pushed
	created atomic.Uint64
}

// create allocates an object. Once the handles run out it gets none, and push drops it.
func (t *table) create() *Object {
	o := NewObject()
	if n := t.created.Add(1); n <= handleMask {
		o.self = handle(n)
		t.objects[n] = o
	}
	return o
}

// A stack is a Treiber stack, linked through the objects themselves.
type stack struct{ head atomic.Uint64 }

// successor is the head that follows old and has top on top.
func successor(old uint64, top handle) uint64 { return old&^handleMask + oneVersion + uint64(top) }

// tryPop makes one attempt to pop from the stack as it was at head. It
// succeeds with nil if that was empty.
func (s *stack) tryPop(t *table, head uint64) (*Object, bool) {
	o := t.objects[handle(head)]
	return o, o == nil || s.head.CompareAndSwap(head, successor(head, handle(o.below.Load())))
}

// tryPush makes one attempt to push onto the stack as it was at head.
func (s *stack) tryPush(o *Object, head uint64) bool {
	// An atomic store costs as much as a CAS on x86, so skip a needless one.
	if top := uint32(head & handleMask); o.below.Load() != top {
		o.below.Store(top)
	}
	return s.head.CompareAndSwap(head, successor(head, o.self))
}

func (s *stack) pop(t *table) *Object {
	for {
		if o, ok := s.tryPop(t, s.head.Load()); ok {
			if o == nil {
				return t.create()
			}
			return o
		}
	}
}

func (s *stack) push(o *Object) {
	for o.self != 0 {
		if s.tryPush(o, s.head.Load()) {
			return
		}
	}
}

// Stack is one lock-free stack for all processors.
type Stack struct {
	table table
	_     proc.Pad
	stack stack
}

// NewStack returns an empty pool.
func NewStack() *Stack { return new(Stack) }

// Get implements Pool.
func (p *Stack) Get() *Object { return p.stack.pop(&p.table) }

// Put implements Pool.
func (p *Stack) Put(o *Object) { p.stack.push(o) }

// Churn implements Pool.
func (p *Stack) Churn(n int) {
	for range n {
		p.Put(p.Get().Use())
	}
}
