package correct

import "bytes"

// A stored reference is harmless if it is removed in time, or nobody can see it.

type writer struct {
	buf    *bytes.Buffer
	active map[int]*bytes.Buffer
}

func (w *writer) refill() { w.buf = get() }

func (w *writer) close() {
	pool.Put(w.buf)
	w.buf = nil
}

func (w *writer) renew() {
	pool.Put(w.buf)
	w.refill()
	w.buf.Reset()
}

func (w *writer) livesInField() {
	w.buf = get()
	defer pool.Put(w.buf)
	w.buf.Reset()
}

func (w *writer) storedForNow(id int) {
	buf := get()
	defer pool.Put(buf)
	w.buf, w.active[id] = buf, buf
	defer func() { w.buf = nil }()
	defer delete(w.active, id)
}

func (w *writer) exchanged() {
	old := w.buf
	w.buf = get()
	pool.Put(old)
	w.buf.Reset()
}

func localHolder() int {
	buf := get()
	w := &writer{buf: buf}
	pool.Put(buf)
	return len(w.active)
}

func (w *writer) giveUp(buf *bytes.Buffer) {
	w.buf = nil
	pool.Put(buf)
}

func (w *writer) wrapperUnregisters() {
	buf := get()
	w.buf = buf
	w.giveUp(buf)
}

func (w *writer) stack(stack *[]*bytes.Buffer) {
	buf := get()
	*stack = append(*stack, buf)
	*stack = (*stack)[:len(*stack)-1]
	pool.Put(buf)
}

func linkedForNow(head *node) {
	n := pool.Get().(*node)
	n.next, head.next = head.next, n
	head.next = n.next
	pool.Put(n)
}
