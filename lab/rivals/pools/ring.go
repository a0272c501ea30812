package pools

// capacity bounds each ring and channel. It is a power of two, and more than
// the objects that thousands of goroutines hold at once.
const capacity = 4096

// A ring is a first-in, first-out queue with no synchronisation of its own.
type ring struct {
	taken, added uint
	slots        [capacity]*Object
}

// take returns nil if the ring is empty.
func (r *ring) take() *Object {
	if r.taken == r.added {
		return nil
	}
	slot := &r.slots[r.taken%capacity]
	o := *slot
	*slot = nil
	r.taken++
	return o
}

// add drops o if the ring is full.
func (r *ring) add(o *Object) {
	if r.added-r.taken < capacity {
		r.slots[r.added%capacity] = o
		r.added++
	}
}
