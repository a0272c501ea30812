// Package after has uses after Put, and second Puts.
package after

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"unsafe"
)

var pool sync.Pool

func get() *bytes.Buffer { return pool.Get().(*bytes.Buffer) }

func method() {
	buf := get()
	pool.Put(buf)
	buf.Reset() // want `^buf is used after the Put at line 19$`
}

func twice() {
	buf := get()
	pool.Put(buf)
	pool.Put(buf) // want `^buf is put back twice: by the Put at line 25 and again by the Put at line 26$`
}

func twiceWithDefer(fail bool) {
	buf := get()
	defer pool.Put(buf)
	if fail {
		pool.Put(buf) // want `^buf is put back twice: by the Put at line 33 and again by the deferred Put at line 31$`
		return
	}
}

func twiceInLoop(n int) {
	buf := get()
	for range n {
		pool.Put(buf) // want `^buf is put back twice: the Put at line 41 runs more than once$`
	}
}

func twiceWithDeferredLiteral() {
	buf := get()
	defer func() { pool.Put(buf) }()
	pool.Put(buf) // want `put back twice`
}

func deferredTwice(buf *bytes.Buffer) {
	defer pool.Put(buf) // want `put back twice`
	defer pool.Put(buf)
}

func deferredInLoop(buf *bytes.Buffer, n int) {
	for range n {
		defer pool.Put(buf) // want `put back twice`
	}
}

func twiceOnOnePath(w io.Writer) {
	buf := get()
	if _, err := buf.WriteTo(w); err != nil {
		pool.Put(buf)
	}
	pool.Put(buf) // want `put back twice`
}

func deferredUse() {
	buf := get()
	defer buf.Reset() // want `buf is used after the deferred Put`
	defer pool.Put(buf)
}

func alias() {
	buf := get()
	var w io.Writer = buf
	pool.Put(buf)
	w.Write(nil) // want `used after`
}

func assertion() {
	v := pool.Get()
	buf, ok := v.(*bytes.Buffer)
	if !ok {
		return
	}
	pool.Put(v)
	buf.Reset() // want `v is used after`
}

func typeSwitch() {
	switch v := pool.Get().(type) {
	case *bytes.Buffer:
		pool.Put(v)
		v.Reset() // want `used after`
	}
}

func getOrNew() {
	buf, _ := pool.Get().(*bytes.Buffer)
	if buf == nil {
		buf = new(bytes.Buffer)
	}
	pool.Put(buf)
	fmt.Println(buf) // want `used after`
}

type message struct {
	id   int
	body []byte
	hash [16]byte
}

func (m *message) reset() { m.body = m.body[:0] }

func readField(m *message) int {
	pool.Put(m)
	return m.id // want `^m is used after`
}

func writeField(m *message) {
	pool.Put(m)
	m.id = 0 // want `^m is used after`
}

func innerPointer(m *message) {
	id := &m.id
	pool.Put(m)
	*id = 1 // want `used after`
}

func reusedField(m *message, w io.Writer) {
	body := m.body
	pool.Put(m)
	w.Write(body) // want `a view of m is used after`
}

func arrayField(m *message) string {
	hash := m.hash[:]
	pool.Put(m)
	return string(hash) // want `a view of m is used after`
}

func view(w io.Writer) {
	buf := get()
	line := bytes.TrimSpace(buf.Bytes())
	pool.Put(buf)
	w.Write(line) // want `a view of buf is used after`
}

func copiedTooLate() []byte {
	buf := get()
	b := buf.Bytes()
	pool.Put(buf)
	return append([]byte(nil), b...) // want `a view of buf is used after`
}

func rangeOverView() (sum byte) {
	buf := get()
	b := buf.Bytes()
	pool.Put(buf)
	for _, c := range b { // want `a view of buf is used after`
		sum += c
	}
	return sum
}

func encoder(v any) {
	buf := get()
	enc := json.NewEncoder(buf)
	pool.Put(buf)
	enc.Encode(v) // want `a reference to buf is used after`
}

func slicePointer(w io.Writer) {
	p := pool.Get().(*[]byte)
	b := fmt.Appendf((*p)[:0], "%d", 1)
	*p = b
	pool.Put(p)
	w.Write(b) // want `a view of p is used after`
}

func addressOfSlice(w io.Writer) {
	b := *pool.Get().(*[]byte)
	pool.Put(&b)
	w.Write(b) // want `b is used after`
}

func pooledMap() int {
	m := pool.Get().(map[string]int)
	pool.Put(m)
	return m["a"] // want `m is used after`
}

func nextIteration(lines []string) {
	buf := get()
	for _, line := range lines {
		buf.WriteString(line) // want `used after`
		pool.Put(buf)
	}
}

func previousIteration(n int) {
	var previous *bytes.Buffer
	for range n {
		buf := get()
		if previous != nil {
			previous.WriteTo(buf) // want `used after`
		}
		previous = buf
		pool.Put(buf)
	}
}

func inSwitch(n int) {
	buf := get()
	switch n {
	case 0:
		pool.Put(buf)
		fallthrough
	case 1:
		buf.Reset() // want `used after`
	}
}

func inSelect(a, b chan int) {
	buf := get()
	select {
	case <-a:
		pool.Put(buf)
	case <-b:
	}
	buf.Reset() // want `used after`
}

func putInLiteral() {
	buf := get()
	done := func() { pool.Put(buf) }
	done()
	buf.Reset() // want `used after`
}

func useInLiteral() {
	buf := get()
	write := func() { buf.WriteByte(0) } // want `used after`
	write()
	pool.Put(buf)
	write()
}

func inGoroutine(buf *bytes.Buffer) {
	go func() {
		pool.Put(buf)
		buf.Reset() // want `used after`
	}()
}

var inInitializer = func(buf *bytes.Buffer) {
	pool.Put(buf)
	buf.Reset() // want `used after`
}

func inRangeFunc(seq func(func(*bytes.Buffer) bool)) {
	for buf := range seq {
		pool.Put(buf)
		buf.Reset() // want `used after`
	}
}

func methodValue(buf *bytes.Buffer) {
	put := pool.Put
	put(buf)
	buf.Reset() // want `^buf is used after`
}

type server struct {
	sync.Pool
	pools [4]sync.Pool
	buf   *bytes.Buffer
}

func (s *server) embedded(buf *bytes.Buffer) {
	s.Put(buf)
	buf.Reset() // want `used after`
}

func (s *server) objectInField(i int) {
	s.pools[i].Put(s.buf)
	s.buf.Reset() // want `s.buf is used after`
}

func elements(bufs []*bytes.Buffer) {
	for i := range bufs {
		pool.Put(bufs[i])
		bufs[i].Reset() // want `bufs\[i\] is used after`
	}
}

func generic[T interface{ Reset() }](x T) {
	pool.Put(x)
	x.Reset() // want `x is used after`
}

func silenced(a, b, c *bytes.Buffer) {
	pool.Put(a)
	pool.Put(b)
	pool.Put(c)
	//poolvet:ignore on the next line
	a.Reset()
	b.Reset() //poolvet:ignore on this line alone
	c.Reset() // want `used after`
}

func unsafePointer() {
	p := pool.Get().(unsafe.Pointer)
	pool.Put(p)
	pool.Put(p) // want `put back twice`
}

func pooledChannel() int {
	ch := pool.Get().(chan int)
	pool.Put(ch)
	return <-ch // want `ch is used after`
}

func inRangeFuncBody(seq func(func(int) bool)) {
	buf := get()
	pool.Put(buf)
	for range seq {
		buf.Reset() // want `used after`
	}
}

func inCallback(once *sync.Once) {
	buf := get()
	pool.Put(buf)
	once.Do(func() { buf.Reset() }) // want `used after`
}

func copiedStruct(m *message) message {
	pool.Put(m)
	return *m // want `m is used after`
}

func afterLongFunction(flags [12]bool, w io.Writer) {
	buf := get()
	if flags[0] {
		fmt.Fprint(w, buf, &message{body: buf.Bytes()})
	}
	for i, on := range flags {
		switch {
		case on && i > 3:
			defer fmt.Println(i)
		case on:
			continue
		}
	}
	pool.Put(buf)
	buf.Reset() // want `used after`
}
