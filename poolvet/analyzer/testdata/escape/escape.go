// Package escape has references that outlive a Put.
package escape

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

var pool sync.Pool

func get() *bytes.Buffer { return pool.Get().(*bytes.Buffer) }

func returnView() []byte {
	buf := get()
	defer pool.Put(buf)
	return buf.Bytes() // want `^a view of buf is returned, but the deferred Put at line 21 gives it back$`
}

func returnObject() *bytes.Buffer {
	buf := get()
	pool.Put(buf)
	return buf // want `^buf is returned, but the Put at line 27 gives it back$`
}

func deferredLiteral(r io.Reader) ([]byte, error) {
	buf := get()
	defer func() {
		buf.Reset()
		pool.Put(buf)
	}()
	if _, err := buf.ReadFrom(r); err != nil {
		return nil, err
	}
	return buf.Bytes()[1:], nil // want `is returned`
}

func deferredLiteralWithArgument() []byte {
	buf := get()
	defer func(b *bytes.Buffer) { pool.Put(b) }(buf)
	return buf.Bytes() // want `is returned`
}

func deferredBeforeGet() []byte {
	var buf *bytes.Buffer
	defer func() {
		if buf != nil {
			pool.Put(buf)
		}
	}()
	buf = get()
	return buf.Bytes() // want `is returned`
}

func namedResult() (out []byte, err error) {
	buf := get()
	defer pool.Put(buf)
	out = buf.Bytes()
	return // want `is returned`
}

func appended(n int64) []byte {
	p := pool.Get().(*[]byte)
	defer pool.Put(p)
	return append(strconv.AppendInt((*p)[:0], n, 10), '\n') // want `is returned`
}

func grown(n int) []byte {
	p := pool.Get().(*[]byte)
	defer pool.Put(p)
	b := make([]byte, n)
	*p = b
	return b // want `is returned`
}

func array() []byte {
	a := pool.Get().(*[64]byte)
	defer pool.Put(a)
	return a[:8] // want `a is returned`
}

func unsafeString() string {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	return unsafe.String(&b[0], len(b)) // want `is returned`
}

func castString() string {
	buf := get()
	defer pool.Put(buf)
	b := buf.Bytes()
	return *(*string)(unsafe.Pointer(&b)) // want `is returned`
}

func reader() io.ReadCloser {
	buf := get()
	defer pool.Put(buf)
	return io.NopCloser(bytes.NewReader(buf.Bytes())) // want `is returned`
}

type response struct {
	code int
	body []byte
}

func inStruct() response {
	buf := get()
	defer pool.Put(buf)
	return response{body: buf.Bytes()} // want `is returned`
}

func inNewStruct() *response {
	buf := get()
	defer pool.Put(buf)
	r := &response{body: buf.Bytes()}
	r.code = 200
	return r // want `is returned`
}

func inClosure() func() int {
	buf := get()
	defer pool.Put(buf)
	return func() int { return buf.Len() } // want `is returned`
}

func collected(n int) (all [][]byte) {
	for range n {
		buf := get()
		all = append(all, buf.Bytes())
		pool.Put(buf)
	}
	return all // want `is returned`
}

func collectedByKey(keys []string) map[string][]byte {
	all := map[string][]byte{}
	for _, key := range keys {
		buf := get()
		all[key] = buf.Bytes()
		pool.Put(buf)
	}
	return all // want `is returned`
}

var last []byte

func storeInGlobal() {
	buf := get()
	last = buf.Bytes() // want `^a view of buf is stored, but the Put at line \d+ gives it back$`
	pool.Put(buf)
}

type cache struct {
	mu      sync.Mutex
	buf     *bytes.Buffer
	byKey   map[string][]byte
	history []response
	shared  sync.Map
}

func (c *cache) storeInField() {
	buf := get()
	defer pool.Put(buf)
	c.buf = buf // want `^buf is stored`
}

func (c *cache) storeAfterPut() {
	buf := get()
	pool.Put(buf)
	c.buf = buf // want `^buf is stored`
}

func (c *cache) storeInMap(key string) {
	buf := get()
	defer pool.Put(buf)
	c.mu.Lock()
	c.byKey[key] = buf.Bytes() // want `is stored`
	c.mu.Unlock()
}

func (c *cache) storeByAppend() {
	buf := get()
	defer pool.Put(buf)
	c.history = append(c.history, response{body: buf.Bytes()}) // want `is stored`
}

func (c *cache) storeInSyncMap(key string) {
	buf := get()
	defer pool.Put(buf)
	c.shared.Store(key, buf.Bytes()) // want `is stored`
}

func (c *cache) storeForEver(keys chan string) {
	for {
		buf := get()
		c.byKey[<-keys] = buf.Bytes() // want `is stored`
		pool.Put(buf)
	}
}

func storeThroughPointer(out *[]byte) {
	buf := get()
	defer pool.Put(buf)
	*out = buf.Bytes() // want `is stored`
}

func send(out chan []byte) {
	buf := get()
	out <- buf.Bytes() // want `^a view of buf is sent on a channel, but the Put at line \d+ gives it back$`
	pool.Put(buf)
}

func sendAfterPut(out chan *bytes.Buffer) {
	buf := get()
	pool.Put(buf)
	out <- buf // want `buf is sent on a channel`
}

func sendInSelect(out chan *response, quit chan bool) {
	buf := get()
	defer pool.Put(buf)
	select {
	case <-quit:
	case out <- &response{body: buf.Bytes()}: // want `is sent on a channel`
	}
}

func sendInLoop(in chan int, out chan []byte) {
	for range in {
		buf := get()
		out <- buf.Bytes() // want `is sent on a channel`
		pool.Put(buf)
	}
}

func goWithArgument(w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	go w.Write(buf.Bytes()) // want `^a view of buf is handed to a goroutine, but the deferred Put`
}

func goWithCapture(w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	go func() { buf.WriteTo(w) }() // want `is handed to a goroutine`
}

func waitGroupGo(w io.Writer) {
	var wg sync.WaitGroup
	buf := get()
	wg.Go(func() { buf.WriteTo(w) }) // want `is handed to a goroutine`
	pool.Put(buf)
	wg.Wait()
}

func givesUpWaiting(ctx context.Context, w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	done := make(chan struct{})
	go func() { // want `is handed to a goroutine`
		buf.WriteTo(w)
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (c *cache) staleOnErrorPath(r io.Reader) error {
	buf := get()
	c.byKey["rest"] = buf.Bytes() // want `is stored`
	pool.Put(buf)
	if _, err := r.Read(nil); err != nil {
		return err
	}
	c.byKey["rest"] = nil
	return nil
}

func (c *cache) storeThenWork(w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	last = buf.Bytes() // want `is stored`
	work()
	w.Write(last)
}

func work() {}

func storeInResult(r *response) {
	buf := get()
	defer pool.Put(buf)
	*r = response{body: buf.Bytes()} // want `is stored`
}

func builtThenReturned() *response {
	buf := get()
	defer pool.Put(buf)
	r := newResponse()
	r.body = buf.Bytes()
	return r // want `is returned`
}

func newResponse() *response { return new(response) }

func inSliceLiteral() [][]byte {
	buf := get()
	defer pool.Put(buf)
	return [][]byte{buf.Bytes()} // want `is returned`
}

func inInterface() any {
	buf := get()
	defer pool.Put(buf)
	return response{body: buf.Bytes()} // want `is returned`
}

func oneOfLines() []byte {
	buf := get()
	defer pool.Put(buf)
	return bytes.Split(buf.Bytes(), []byte("\n"))[0] // want `is returned`
}

func afterCut() []byte {
	buf := get()
	defer pool.Put(buf)
	_, rest, _ := bytes.Cut(buf.Bytes(), []byte("="))
	return rest // want `is returned`
}

func trimmed() []byte {
	buf := get()
	defer pool.Put(buf)
	return bytes.TrimSuffix(bytes.TrimRight(buf.Bytes(), " "), []byte("\n")) // want `is returned`
}

func viewAndError(w io.Writer) ([]byte, error) {
	buf := get()
	defer pool.Put(buf)
	_, err := w.Write(buf.Bytes())
	return buf.Bytes(), err // want `is returned`
}

func onTimer(w io.Writer) {
	buf := get()
	defer pool.Put(buf)
	time.AfterFunc(time.Second, func() { buf.WriteTo(w) }) // want `is handed to a goroutine`
}

func goThenOtherWork(w io.Writer, mu *sync.Mutex) {
	buf := get()
	go buf.WriteTo(w) // want `is handed to a goroutine`
	mu.Lock()
	defer mu.Unlock()
	pool.Put(buf)
}

func bothPut() {
	buf := get()
	defer pool.Put(buf)
	go pool.Put(buf) // want `is handed to a goroutine`
}

func linesInLoop(lines *bufio.Scanner) (all [][]byte) {
	for lines.Scan() {
		buf := get()
		for _, word := range bytes.Fields(buf.Bytes()) {
			all = append(all, word)
		}
		pool.Put(buf)
	}
	return all // want `is returned`
}

func appendedWithinCapacity() []byte {
	p := pool.Get().(*[]byte)
	defer pool.Put(p)
	return append((*p)[:0:64], '\n') // want `is returned`
}
