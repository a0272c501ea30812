package pools

import (
	"sync/atomic"
	"testing"
)

func TestStalePopFailsAfterABA(t *testing.T) {
	p := NewStack()
	a, b := p.Get(), p.Get()
	p.Put(b)
	p.Put(a)

	stale := p.stack.head.Load() // a pop sees A above B, and stalls
	if p.Get() != a || p.Get() != b {
		t.Fatal("not last in, first out")
	}
	p.Put(a)

	if handle(p.stack.head.Load()) != handle(stale) {
		t.Fatal("A is not back on top")
	}
	if _, ok := p.stack.tryPop(&p.table, stale); ok {
		t.Error("the stalled pop's CAS succeeded")
	}
}

func TestStackDropsObjectsPastItsTable(t *testing.T) {
	p := NewStack()
	p.table.created.Store(handleMask - 1)
	last, extra := p.Get(), p.Get()
	p.Put(last)
	p.Put(extra)
	if p.Get() != last || p.Get() == extra {
		t.Error("want the last object with a handle back, and then a new one")
	}
}

// A bareStack has a pointer for its head, so it is open to ABA and only one
// goroutine may use it.
type bareStack struct{ head atomic.Pointer[bareNode] }

type bareNode struct {
	below atomic.Pointer[bareNode]
	Object
}

func (s *bareStack) pop() *bareNode {
	for {
		top := s.head.Load()
		if top == nil {
			return new(bareNode)
		}
		if s.head.CompareAndSwap(top, top.below.Load()) {
			return top
		}
	}
}

func (s *bareStack) push(n *bareNode) {
	for {
		top := s.head.Load()
		if n.below.Load() != top {
			n.below.Store(top)
		}
		if s.head.CompareAndSwap(top, n) {
			return
		}
	}
}

func BenchmarkABASafety(b *testing.B) {
	b.Run("versioned", func(b *testing.B) { NewStack().Churn(b.N) })
	b.Run("bare", func(b *testing.B) {
		s := new(bareStack)
		for range b.N {
			n := s.pop()
			n.Use()
			s.push(n)
		}
	})
}
