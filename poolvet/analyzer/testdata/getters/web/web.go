// Package web has a pooled Response whose getters hide where its memory is.
package web

import (
	"bytes"
	"sync"
	"unsafe"

	"example.com/cases/wrappers/bufpool"
)

var responses sync.Pool

type pair struct{ key, value []byte }

type Header struct {
	pairs []pair
	kind  []byte
}

type Conn struct{ name []byte }

func (c *Conn) SetName(name string) { c.name = append(c.name[:0], name...) }

type Response struct {
	Header  Header
	mu      sync.Mutex
	body    *bufpool.Buffer // Put with the Response
	log     *bytes.Buffer   // made once, and kept for the next user
	notes   *bytes.Buffer   // left to the garbage collector
	conn    *Conn           // shared with other Responses
	raw     []byte          // the caller's own
	trailer []byte
	pooled  bool
}

func Acquire(conn *Conn) *Response {
	r := responses.Get().(*Response)
	r.conn, r.body, r.notes = conn, bufpool.Get(), new(bytes.Buffer)
	if r.log == nil {
		r.log = new(bytes.Buffer)
	}
	return r
}

func Release(r *Response) {
	r.reset()
	responses.Put(r)
}

func (r *Response) reset() {
	r.Header.pairs, r.Header.kind, r.trailer = r.Header.pairs[:0], r.Header.kind[:0], r.trailer[:0]
	r.raw, r.notes = nil, nil
	if r.body != nil {
		r.body.Free()
		r.body = nil
	}
}

func (h *Header) Set(i int, value string) {
	h.pairs[i].value = append(h.pairs[i].value[:0], value...)
}

var defaultKind = []byte("text/plain")

func (h *Header) Peek(key string) []byte {
	if key != "kind" {
		return find(h.pairs, key)
	}
	if len(h.kind) == 0 {
		return defaultKind
	}
	return h.kind
}

func find(pairs []pair, key string) []byte {
	for _, p := range pairs {
		if string(p.key) == key {
			return p.value
		}
	}
	return nil
}

func (h *Header) At(i int) []byte { return h.pairs[i].value }

func (h *Header) Get(key string) string { return string(h.Peek(key)) }

func (h *Header) UnsafeGet(key string) string {
	b := h.Peek(key)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (r *Response) Head() *Header { return &r.Header }

func (r *Response) SetRaw(b []byte) { r.raw = b }

func (r *Response) Body() []byte {
	if r.raw != nil {
		return r.raw
	}
	return r.body.B
}

func (r *Response) Log() []byte { return r.log.Bytes() }

func (r *Response) Trailer() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trailer
}

func (r *Response) Raw() []byte { return r.raw }

func (r *Response) Notes() []byte { return r.notes.Bytes() }

func (r *Response) ConnName() []byte { return r.conn.name }

func (r *Response) CloneBody() []byte { return bytes.Clone(r.Body()) }

func (r *Response) AppendBody(dst []byte) []byte { return append(dst, r.Body()...) }

func (r *Response) BodyOr(other func() []byte, useOther bool) []byte {
	if useOther {
		return other()
	}
	return r.Body()
}

func (r *Response) SafeBody() []byte {
	if r.pooled {
		return bytes.Clone(r.Body())
	}
	return r.Body()
}

func (r *Response) SafeTrailer() []byte {
	if r.pooled {
		return append([]byte(nil), r.trailer...)
	}
	return r.trailer
}

func (r *Response) ClonedOnReturn() (b []byte) {
	defer func() { b = bytes.Clone(b) }()
	return r.trailer
}

func (r *Response) SwapBody(b []byte) []byte {
	old := r.body.B
	r.body.B = b
	return old
}
