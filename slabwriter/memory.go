package slabwriter

import (
	"cmp"
	"slices"

	"github.com/percore/percore/internal/proc"
)

// A slab's header, of about headerSize bytes, counts against MaxBytes once
// there are more than freeHeaders slabs. Tiny slabs then cannot multiply the
// memory, and a tiny MaxBytes still has all its room.
const (
	headerSize  = 384 + 3*proc.CacheLine // the cursor's pads, and a commit counter
	freeHeaders = 100
)

// A footprint is the memory of a set of slabs.
type footprint struct{ slabs, bytes int }

func (f *footprint) add(bytes int)    { f.slabs++; f.bytes += bytes }
func (f *footprint) remove(bytes int) { f.slabs--; f.bytes -= bytes }

// room returns the largest slab that fits beside f in a budget.
func (f footprint) room(budget int) int {
	return budget - f.bytes - headerSize*max(0, f.slabs+1-freeHeaders)
}

// A chunk is one allocation.
type chunk struct {
	bytes     []byte
	number    uint64
	forfeited bool // an abandoned call may still read a part, so none is used again
}

// A span is a part of a chunk: the memory of one slab.
type span struct {
	chunk        *chunk
	offset, size int
	slab         *slab // that last used exactly this span, if any did
}

func (s span) bytes() []byte { return s.chunk.bytes[s.offset:][:s.size:s.size] }
func (s span) isWhole() bool { return s.size == len(s.chunk.bytes) }

// part returns as much of a range of the chunk as lies in s. s must have offset 0.
func (s span) part(from, end int) span {
	from, end = min(from, s.size), min(end, s.size)
	return span{chunk: s.chunk, offset: from, size: end - from}
}

// memory hands out spans, and allocates no more than its budget.
//
// While records are shorter than a slab, each chunk is one span, and they are
// simply reused, the warmest first. Long records need spans of other sizes. Once
// the budget is used up, those are made by joining and dividing free spans. Only
// if no chunk is long enough are free ones exchanged for a longer one, so
// whatever the records' lengths, allocation comes to an end.
//
// A journal's mapping is one chunk of the whole budget, which is only ever joined
// and divided.
//
// Writer.mu guards it.
type memory struct {
	budget int
	held   footprint // all spans, free or not; meaningless if mapped
	free   []span    // the last is the warmest
	chunks uint64    // ever allocated
	mapped bool      // its one chunk is a journal's
}

// useOnly makes a mapping all the memory there is, and returns the part of it that
// is within the budget. None of it is free yet.
func (m *memory) useOnly(mapping []byte) span {
	m.mapped = true
	return span{chunk: &chunk{bytes: mapping}, size: m.budget}
}

// freeAllBut frees what lies between some parts of all, which are in order.
func (m *memory) freeAllBut(all span, taken []span) {
	from := 0
	for _, s := range taken {
		m.put(all.part(from, s.offset))
		from = s.offset + s.size
	}
	m.put(all.part(from, all.size))
}

// A request is for a span of want bytes. Failing that, one of any size from need
// to most will do.
type request struct {
	need, want, most int
	exact            bool // want is the slab size, which the user may have chosen
}

// take returns a span, or false if there is none now. While no span is in use,
// there is one for every need within the budget.
func (m *memory) take(r request) (span, bool) {
	if s, ok := m.reuse(r.want, r.roughly()); ok {
		return s, true
	}
	if m.mapped {
		return m.divide(r)
	}
	if r.want <= m.held.room(m.budget) {
		return m.allocate(r.want, r), true
	}
	if s, ok := m.reuse(r.need, r.most); ok {
		return s, true
	}
	if s, ok := m.divide(r); ok {
		return s, true
	}
	return m.exchangeFreeChunks(r)
}

// divide makes a span for r out of free ones.
func (m *memory) divide(r request) (span, bool) {
	m.joinNeighbours()
	i := m.bestFit(r.want)
	if i < 0 || m.free[i].size < r.need {
		return span{}, false
	}
	s := m.free[i]
	m.free = slices.Delete(m.free, i, i+1)
	return m.trim(s, r), true
}

func (m *memory) put(s span) {
	if s.chunk.forfeited {
		m.held.slabs--
	} else if s.size > 0 {
		m.free = append(m.free, s)
	}
}

// forfeit takes a chunk out of the budget, and leaves it to the collector.
func (m *memory) forfeit(c *chunk) {
	if c.forfeited {
		return
	}
	c.forfeited = true
	before := len(m.free)
	m.free = slices.DeleteFunc(m.free, func(s span) bool { return s.chunk == c })
	m.held.slabs -= before - len(m.free)
	m.held.bytes -= len(c.bytes)
}

// reuse returns the warmest free span of a size within the limits.
func (m *memory) reuse(least, most int) (span, bool) {
	for i, s := range slices.Backward(m.free) {
		if least <= s.size && s.size <= most {
			m.free = slices.Delete(m.free, i, i+1)
			return s, true
		}
	}
	return span{}, false
}

// allocate makes a chunk, and returns a span of it for r.
func (m *memory) allocate(size int, r request) span {
	m.chunks++
	c := &chunk{number: m.chunks}
	if r.exact && size == r.want {
		c.bytes = make([]byte, size)
	} else {
		// The heap rounds sizes up. What it adds counts, and may as well be used.
		c.bytes = slices.Grow(c.bytes, size)
		c.bytes = c.bytes[:cap(c.bytes)]
	}
	m.held.add(len(c.bytes))
	return m.trim(span{chunk: c, size: len(c.bytes)}, r)
}

// trim frees the end of a span that is too long for r, if the budget has a header
// for one more span.
func (m *memory) trim(s span, r request) span {
	if s.size <= r.roughly() || !m.mapped && m.held.slabs >= freeHeaders && m.held.room(m.budget) < 0 {
		return s
	}
	m.held.slabs++
	m.free = append(m.free, span{chunk: s.chunk, offset: s.offset + r.want, size: s.size - r.want})
	return span{chunk: s.chunk, offset: s.offset, size: r.want}
}

// roughly returns the largest size that is as good as want.
func (r request) roughly() int { return min(r.most, r.want+r.want/4) }

func (m *memory) joinNeighbours() {
	slices.SortFunc(m.free, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.chunk.number, b.chunk.number), cmp.Compare(a.offset, b.offset))
	})
	joined := m.free[:0]
	for _, s := range m.free {
		if n := len(joined); n > 0 && joined[n-1].chunk == s.chunk && joined[n-1].offset+joined[n-1].size == s.offset {
			joined[n-1].size += s.size
			joined[n-1].slab = nil
			m.held.slabs--
		} else {
			joined = append(joined, s)
		}
	}
	clear(m.free[len(joined):])
	m.free = joined
}

// bestFit returns the index of the shortest free span of at least want bytes, or
// else of the longest, or -1 if none is free.
func (m *memory) bestFit(want int) int {
	best := -1
	for i, s := range m.free {
		if best < 0 || m.free[best].size < want && s.size > m.free[best].size ||
			s.size >= want && s.size < m.free[best].size {
			best = i
		}
	}
	return best
}

// exchangeFreeChunks gives up the chunks that are wholly free, if that makes
// room for r, and allocates one that is as long as all of them together.
func (m *memory) exchangeFreeChunks(r request) (span, bool) {
	kept := m.held
	for _, s := range m.free {
		if s.isWhole() {
			kept.remove(s.size)
		}
	}
	room, freed := kept.room(m.budget), m.held.bytes-kept.bytes
	if room < r.need {
		return span{}, false
	}
	m.held, m.free = kept, slices.DeleteFunc(m.free, span.isWhole)
	return m.allocate(min(room, max(r.want, freed)), r), true
}
