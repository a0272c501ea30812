package cache

// A new chunk doubles its stack, within these bounds.
const minChunk, maxChunk = 4, 256

// A stack is a list of chunks, so it grows, joins another and is dropped in a
// time that does not depend on its length. No chunk in it is empty.
type stack[T any] struct {
	len         counter
	top, bottom *chunk[T]
}

type chunk[T any] struct {
	items []Item[T]
	below *chunk[T]
}

// newChunk returns an empty chunk of about n places. The smallest is all that most
// pools ever have, so it is one object for the collector to mark, and not two.
//
//go:norace
func newChunk[T any](n int) *chunk[T] {
	if n > minChunk {
		return &chunk[T]{items: make([]Item[T], 0, min(n, maxChunk))}
	}
	small := new(struct {
		chunk[T]
		array [minChunk]Item[T]
	})
	small.items = small.array[:0]
	return &small.chunk
}

//go:norace
func (s *stack[T]) count() int { return int(s.len.load()) }

// push moves src onto s, using chunks from the list at spare before new ones.
//
//go:norace
func (s *stack[T]) push(src []Item[T], spare **chunk[T]) {
	for len(src) > 0 {
		c := s.top
		if c == nil || len(c.items) == cap(c.items) {
			if c = *spare; c != nil {
				*spare = c.below
			} else {
				c = newChunk[T](max(s.count(), len(src)))
			}
			if c.below, s.top = s.top, c; c.below == nil {
				s.bottom = c
			}
		}
		have := len(c.items)
		n := min(len(src), cap(c.items)-have)
		c.items = c.items[:have+n]
		move(c.items[have:], src[:n])
		src = src[n:]
		s.len.add(n)
	}
}

// pop fills as much of dst as it can, and adds emptied chunks to the list at spare.
//
//go:norace
func (s *stack[T]) pop(dst []Item[T], spare **chunk[T]) (filled int) {
	for s.top != nil && filled < len(dst) {
		c := s.top
		n := min(len(dst)-filled, len(c.items))
		left := len(c.items) - n
		move(dst[filled:filled+n], c.items[left:])
		c.items = c.items[:left]
		filled += n
		if left == 0 {
			if s.top = c.below; s.top == nil {
				s.bottom = nil
			}
			c.below, *spare = *spare, c
		}
	}
	s.len.add(-filled)
	return filled
}

// absorb moves all of upper onto s.
//
//go:norace
func (s *stack[T]) absorb(upper *stack[T]) {
	if upper.top == nil {
		return
	}
	if s.top == nil {
		s.bottom = upper.bottom
	}
	upper.bottom.below, s.top = s.top, upper.top
	s.len.add(upper.count())
	upper.reset()
}

//go:norace
func (s *stack[T]) reset() {
	s.top, s.bottom = nil, nil
	s.len.add(-s.count())
}

// split leaves the top keep items in s, and returns the others or nil.
//
//go:norace
func (s *stack[T]) split(keep int) *stack[T] {
	if keep >= s.count() {
		return nil
	}
	rest := new(stack[T])
	rest.absorb(s)
	for keep >= len(rest.top.items) { // whole chunks are relinked
		c := rest.top
		rest.top, c.below = c.below, nil
		rest.len.add(-len(c.items))
		s.slideUnder(c)
		keep -= len(c.items)
	}
	if keep > 0 {
		c := &chunk[T]{items: make([]Item[T], keep)}
		rest.pop(c.items, nil) // this empties no chunk
		s.slideUnder(c)
	}
	return rest
}

//go:norace
func (s *stack[T]) slideUnder(c *chunk[T]) {
	if s.top == nil {
		s.top = c
	} else {
		s.bottom.below = c
	}
	s.bottom = c
	s.len.add(len(c.items))
}
