// Package correct has code that looks like misuse and is not.
package correct

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"slices"
	"sync"
)

var pool sync.Pool

func get() *bytes.Buffer { return pool.Get().(*bytes.Buffer) }

func copies(dst []byte, which int) any {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	switch which {
	case 0:
		return buf.String()
	case 1:
		return bytes.Clone(b)
	case 2:
		return slices.Clone(b)
	case 3:
		return append(dst, b...)
	case 4:
		return append(b[:0:0], b...)
	case 5:
		return string(b)
	case 6:
		return [4]byte(b)
	case 7:
		return b[0]
	case 8:
		return fmt.Errorf("bad input %q", b)
	case 9:
		return bytes.ToUpper(b)
	}
	return dst[:copy(dst, b)]
}

func bytesThatCopies() []byte {
	n := pool.Get().(*big.Int)
	defer pool.Put(n)
	return n.Bytes()
}

func reassigned() *bytes.Buffer {
	buf := get()
	pool.Put(buf)
	buf = get()
	return buf
}

func viewReassigned() (b []byte) {
	buf := get()
	defer pool.Put(buf)
	b = buf.Bytes()
	b = bytes.Clone(b)
	return
}

func earlyReturn(r io.Reader) (*bytes.Buffer, error) {
	buf := get()
	if _, err := buf.ReadFrom(r); err != nil {
		pool.Put(buf)
		return nil, err
	}
	return buf, nil
}

func eachIteration(lines []string, w io.Writer) {
	for _, line := range lines {
		buf := get()
		if line == "" {
			pool.Put(buf)
			continue
		}
		defer func() { pool.Put(buf) }()
		buf.WriteTo(w)
	}
}

func replacedInLoop(lines []string) {
	buf := get()
	defer func() { pool.Put(buf) }()
	for _, line := range lines {
		if buf.WriteString(line); buf.Len() > 100 {
			pool.Put(buf)
			buf = get()
		}
	}
}

func swapped(n int) {
	a, b := get(), get()
	for range n {
		a.WriteTo(b)
		a, b = b, a
	}
	pool.Put(a)
	pool.Put(b)
}

type node struct{ next *node }

func list(n *node) {
	for n != nil {
		next := n.next
		pool.Put(n)
		n = next
	}
}

func sameCondition(small bool, n int) *bytes.Buffer {
	buf := get()
	if small && n > 3 {
		pool.Put(buf)
	}
	if n <= 3 || !small {
		return buf
	}
	return nil
}

func sameSwitch(kind int) {
	buf := get()
	if kind == 1 {
		pool.Put(buf)
	}
	switch kind {
	case 2, 3:
		pool.Put(buf)
	}
}

func flagEndsLoop(step func(*bytes.Buffer) bool) {
	buf := get()
	for done := false; !done; {
		if done = step(buf); done {
			pool.Put(buf)
		}
	}
}

func putOnError(r io.Reader) (_ *bytes.Buffer, err error) {
	buf := get()
	defer func() {
		if err != nil {
			pool.Put(buf)
		}
	}()
	if _, err = buf.ReadFrom(r); err != nil {
		return nil, err
	}
	_, err = buf.ReadByte()
	return buf, err
}

func putUnlessKept(out chan *bytes.Buffer) {
	buf := get()
	kept := false
	defer func() {
		if !kept {
			pool.Put(buf)
		}
	}()
	select {
	case out <- buf:
		kept = true
	default:
	}
}

func putUnlessNil(keep bool) *bytes.Buffer {
	buf := get()
	defer func() {
		if buf != nil {
			pool.Put(buf)
		}
	}()
	if !keep {
		return nil
	}
	result := buf
	buf = nil
	return result
}

func putOnPanic() *bytes.Buffer {
	buf := get()
	defer func() {
		if r := recover(); r != nil {
			pool.Put(buf)
			panic(r)
		}
	}()
	return buf
}

func idempotentLiteral(early bool) {
	buf := get()
	released := false
	release := func() {
		if !released {
			released = true
			pool.Put(buf)
		}
	}
	defer release()
	if early {
		release()
	}
}

func returnsCleanup() (*bytes.Buffer, func()) {
	buf := get()
	return buf, func() { pool.Put(buf) }
}

func resultWithError(bad bool) (*bytes.Buffer, error) {
	buf := get()
	if bad {
		pool.Put(buf)
		return buf, errors.New("bad")
	}
	return buf, nil
}

func neverReturns(bad, worse bool, logger interface{ Fatal(...any) }) {
	buf := get()
	if bad {
		pool.Put(buf)
		log.Fatal("bad")
	}
	if worse {
		pool.Put(buf)
		logger.Fatal("worse")
	}
	buf.Reset()
}

func onlyTheHeader() (int, bool) {
	b := pool.Get().([]byte)
	buf := get()
	pool.Put(b)
	pool.Put(buf)
	log.Printf("put %p", buf)
	return len(b) + cap(b), get() == buf
}

func plainValue() int {
	v := pool.Get()
	pool.Put(v)
	return v.(int)
}

func carved(slab []byte, nodes []node) {
	for i := range nodes {
		pool.Put(slab[i*64 : (i+1)*64 : (i+1)*64])
		pool.Put(&nodes[i])
	}
}

type call struct {
	reply   []byte
	scratch []byte
	target  *node
}

func (c *call) reset()         { c.scratch = c.scratch[:0] }
func (c *call) set(b []byte)   { c.reply = b }
func (c *call) take() []byte   { b := c.scratch; c.reset(); c.scratch = nil; return b }
func (c *call) grow(b ...byte) { c.scratch = append(c.scratch, b...) }

func passingThrough(c *call) ([]byte, *node) {
	defer pool.Put(c)
	return c.reply, c.target
}

func takenAway(c *call) []byte {
	defer pool.Put(c)
	return c.take()
}

func detached(keep bool) []byte {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	*buf = bytes.Buffer{}
	return b
}

func detachedSlice() []byte {
	p := pool.Get().(*[]byte)
	b := *p
	*p = nil
	pool.Put(p)
	return b
}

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

func replacedInHolder() writer {
	buf := get()
	defer pool.Put(buf)
	w := writer{buf: buf}
	w.buf = bytes.NewBuffer(bytes.Clone(buf.Bytes()))
	return w
}

func collectedThenPut(n int) {
	var all []*bytes.Buffer
	for range n {
		all = append(all, get())
	}
	for _, buf := range all {
		pool.Put(buf)
	}
}

func readerReset(other []byte) *bytes.Reader {
	buf := get()
	r := bytes.NewReader(buf.Bytes())
	pool.Put(buf)
	r.Reset(other)
	return r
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

var current *bytes.Buffer

func restored() {
	buf := get()
	defer pool.Put(buf)
	old := current
	current = buf
	defer func() { current = old }()
}

func finishCurrent() { current = nil }

func clearedByCallee() {
	buf := get()
	current = buf
	finishCurrent()
	pool.Put(buf)
}

func capturedScratch() func() {
	var buf *bytes.Buffer
	return func() {
		buf = get()
		defer pool.Put(buf)
		buf.Reset()
	}
}

func scratchOrHeap(n int) []byte {
	var b []byte
	if n <= 64 {
		p := pool.Get().(*[]byte)
		defer pool.Put(p)
		b = (*p)[:n]
	} else {
		b = make([]byte, n)
	}
	if n <= 64 {
		return bytes.Clone(b)
	}
	return b
}

func flagFromSameTest(n int) *bytes.Buffer {
	buf := get()
	big := buf.Cap() > n
	if !big {
		pool.Put(buf)
	}
	if big {
		return buf
	}
	return nil
}

func sameGetter(w *bytes.Buffer) *bytes.Buffer {
	buf := get()
	if w.Len() == 0 {
		pool.Put(buf)
	}
	if w.Len() != 0 {
		return buf
	}
	return nil
}

func lastIteration(parts []string) {
	buf := get()
	for i, part := range parts {
		buf.WriteString(part)
		if i == len(parts)-1 {
			pool.Put(buf)
		}
	}
}

func putIfReplaced(transform func(*bytes.Buffer) *bytes.Buffer) *bytes.Buffer {
	in := get()
	out := in
	if in.Len() > 0 {
		out = transform(in)
	}
	if out != in {
		pool.Put(in)
	}
	return out
}

func batches(lines []string, flush func([][]byte)) [][]byte {
	var batch [][]byte
	for range lines {
		buf := get()
		batch = append(batch, buf.Bytes())
		flush(batch)
		batch = batch[:0]
		pool.Put(buf)
	}
	return batch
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

func rangeFuncPuts(seq func(func(int) bool)) *bytes.Buffer {
	buf := get()
	for range seq {
		pool.Put(buf)
		buf = get()
	}
	return buf
}

func linesCopied() (lines []string) {
	buf := get()
	defer pool.Put(buf)
	for _, line := range bytes.Split(buf.Bytes(), nil) {
		lines = append(lines, string(line))
	}
	return lines
}

func linesCloned() [][]byte {
	buf := get()
	defer pool.Put(buf)
	lines := bytes.Split(buf.Bytes(), nil)
	for i := range lines {
		lines[i] = bytes.Clone(lines[i])
	}
	return lines
}

func elementsCopied(dst []*node) []*node {
	p := pool.Get().(*[]*node)
	defer pool.Put(p)
	return append(append(dst, *p...), (*p)[0])
}

func viewsIntoPooledHolder() {
	c, buf := pool.Get().(*call), get()
	c.reply = buf.Bytes()
	pool.Put(buf)
	pool.Put(c)
}
