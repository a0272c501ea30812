// Package getters has results of another package's getters that outlive a Put.
package getters

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"example.com/cases/getters/web"
)

func body(conn *web.Conn) []byte {
	r := web.Acquire(conn)
	defer web.Release(r)
	return r.Body() // want `^a view of r is returned, but the deferred Release at line 15 gives it back$`
}

func views(r *web.Response, which int) any {
	defer web.Release(r)
	switch which {
	case 0:
		return r.Header.Peek("a") // want `a view of r is returned`
	case 1:
		return r.Header.At(0) // want `a view of r is returned`
	case 2:
		return r.Head() // want `a view of r is returned`
	case 3:
		return r.Head().Peek("a") // want `a view of r is returned`
	case 4:
		return strings.TrimPrefix(r.Header.UnsafeGet("a"), "b") // want `a view of r is returned`
	case 5:
		return r.Log() // want `a view of r is returned`
	}
	return r.Trailer() // want `a view of r is returned`
}

func kindOf(r *web.Response) []byte { return bytes.TrimSpace(r.Header.Peek("kind")) }

func throughOwnGetter(r *web.Response, w io.Writer) {
	kind := kindOf(r)
	web.Release(r)
	w.Write(kind) // want `^a view of r is used after the Release`
}

type encoder struct{ out *bytes.Buffer }

var encoders = sync.Pool{New: func() any { return &encoder{out: new(bytes.Buffer)} }}

func withoutGetter() []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	return e.out.Bytes() // want `a view of e is returned`
}

// The rest is correct.

func copies(r *web.Response, dst []byte, which int) any {
	defer web.Release(r)
	switch which {
	case 0:
		return r.CloneBody()
	case 1:
		return r.AppendBody(dst)
	case 2:
		return r.Header.Get("a")
	case 3:
		return strings.Clone(r.Header.UnsafeGet("a"))
	case 4:
		return r.BodyOr(r.CloneBody, true)
	case 5:
		return r.SafeBody()
	case 6:
		return r.SafeTrailer()
	case 7:
		return r.ClonedOnReturn()
	}
	return string(r.Body())
}

func notReused(r *web.Response) (raw, notes, name []byte) {
	defer web.Release(r)
	return r.Raw(), r.Notes(), r.ConnName()
}

func swapped(r *web.Response) (before, old []byte) {
	defer web.Release(r)
	before = r.Body()
	return before, r.SwapBody(nil)
}

type frame struct{ payload *bytes.Buffer }

var frames, payloads sync.Pool

func innerPutLast(f *frame) {
	payload := f.payload
	frames.Put(f)
	payloads.Put(payload)
}
