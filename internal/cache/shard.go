package cache

import (
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

// What is private to one processor is out of the others' reach, and makes them
// create objects. So a shard earns its private part, anew after every tick.
const (
	// warmUp is the number of slow calls that earn a processor its shard, a shard
	// its slot, and its stack one more place.
	warmUp = 32
	// maxDepth bounds the stack. A trade leaves a quarter of it full or free,
	// so that traffic which hovers at an edge does not trade back and forth.
	maxDepth = 64
)

// The gate says who may touch the private part. It changes under the shelf's lock:
//
//	shut → open              the processor, in tend
//	open → aged → cleared    a tick or Clear, on any goroutine
//	aged, cleared → shut     settle
//
// The processor looks at the gate once per pin and takes no lock, so it can be
// inside while the gate closes. Hence settle is for the processor itself, or
// for anyone once closedAt has passed.
const (
	shut    = iota // the private part is empty
	open           // the processor uses it
	aged           // its objects are victims
	cleared        // its objects are evicted
)

// A Shard is one processor's part of a Cache.
type Shard[T any] struct {
	gate   atomic.Uint32
	visits uint32 // slow calls; only the processor touches it

	// The private part.
	turns        counter // times that slot was filled or emptied: odd when full
	slot         Item[T]
	pushes, pops counter
	len, depth   uint // of stack
	stack        *[maxDepth]Item[T]

	shelf    shelf[T]
	closedAt proc.Mark // under the shelf's lock
	index    int       // in core.shards
	misses   atomic.Uint64
	_        proc.Pad
}

// Open reports whether the pinned processor may use the private part, through
// the next six methods. All are small enough to inline into a fast path.
func (s *Shard[T]) Open() bool { return s.gate.Load() == open }

// Full reports whether the slot holds an object.
//
//go:norace
func (s *Shard[T]) Full() bool { return s.turns.n&1 != 0 }

// Empty takes the object from a Full slot.
//
//go:norace
func (s *Shard[T]) Empty() Item[T] {
	it := s.slot
	s.slot = Item[T]{}
	s.turns.add(1)
	return it
}

// Fill stores an object in a slot that is not Full.
//
//go:norace
func (s *Shard[T]) Fill(it Item[T]) {
	s.slot = it
	s.turns.add(1)
}

// CanPop reports whether the stack holds an object.
//
//go:norace
func (s *Shard[T]) CanPop() bool { return s.len > 0 }

// Pop takes an object from the stack.
//
//go:norace
func (s *Shard[T]) Pop() Item[T] {
	s.len--
	top := &s.stack[s.len%maxDepth]
	it := *top
	*top = Item[T]{}
	s.pops.add(1)
	return it
}

// CanPush reports whether the stack has room.
//
//go:norace
func (s *Shard[T]) CanPush() bool { return s.len < s.depth }

// Push stores an object on the stack.
//
//go:norace
func (s *Shard[T]) Push(it Item[T]) {
	s.stack[s.len%maxDepth] = it
	s.len++
	s.pushes.add(1)
}

// takePrivate serves dst from the private part. The caller is pinned.
//
//go:norace
func (k *core[T]) takePrivate(s *Shard[T], dst []Item[T]) (n int, slow bool) {
	if len(dst) > 0 && s.Full() {
		dst[0] = s.Empty()
		n++
	}
	slow = uint(len(dst)-n) > s.len
	if slow && uint(len(dst)) <= (s.depth+1)/2 {
		k.restock(s)
	}
	for ; n < len(dst) && s.CanPop(); n++ {
		dst[n] = s.Pop()
	}
	return n, slow
}

// givePrivate stores src in the private part, and returns what is left. A batch
// that is a trade in itself is left for the shelf. The caller is pinned.
//
//go:norace
func (k *core[T]) givePrivate(s *Shard[T], src []Item[T]) (left []Item[T], slow bool) {
	if len(src) > 0 && !s.Full() {
		s.Fill(src[0])
		src[0], src = Item[T]{}, src[1:]
	}
	if uint(len(src)) > (s.depth+1)/2 {
		return src, true
	}
	if slow = uint(len(src)) > s.depth-s.len; slow {
		k.unload(s)
	}
	for len(src) > 0 && s.CanPush() {
		s.Push(src[0])
		src[0], src = Item[T]{}, src[1:]
	}
	return src, slow
}

// restock fills most of the stack from the nearest shelf that is free. It
// leaves victims, whom it would make young without their being used, and the
// base, whose objects are for everyone.
//
//go:norace
func (k *core[T]) restock(s *Shard[T]) {
	shards := *k.shards.Load()
	for i := range shards {
		from := around(shards, s, i)
		if from == &k.base || from.shelf.fresh.len.load() == 0 || !from.shelf.TryLock() {
			continue
		}
		n := from.shelf.pop(&from.shelf.fresh, s.stack[s.len:s.depth-s.depth/4])
		from.shelf.Unlock()
		s.len += uint(n)
		k.Quota.refund(n)
		return
	}
}

// unload moves most of the stack to the shelf, if that is free.
//
//go:norace
func (k *core[T]) unload(s *Shard[T]) {
	if !s.shelf.TryLock() {
		return
	}
	// A Clear since the caller's look at the gate must not be undone.
	if s.gate.Load() == open {
		n := uint(k.Quota.charge(int(s.len - s.depth/4)))
		s.shelf.push(&s.shelf.fresh, s.stack[s.len-n:s.len])
		s.len -= n
	}
	s.shelf.Unlock()
}

// around returns the ith shard of a tour that starts at home.
//
//go:norace
func around[T any](shards []*Shard[T], home *Shard[T], i int) *Shard[T] {
	if i += home.index; i >= len(shards) {
		i -= len(shards)
	}
	return shards[i]
}
