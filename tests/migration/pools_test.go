package migration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/valyala/bytebufferpool"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/pool"
)

var untyped = pool.Pool[any]{New: func() any { return new(bytes.Buffer) }} // was sync.Pool

var oldBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func oldGreet(name string) string {
	buf := oldBuffers.Get().(*bytes.Buffer)
	defer func() {
		if buf.Cap() <= 64<<10 {
			buf.Reset()
			oldBuffers.Put(buf)
		}
	}()
	fmt.Fprint(buf, "hello, ", name)
	return buf.String()
}

var buffers = pool.Pool[*bytes.Buffer]{
	New: func() *bytes.Buffer { return new(bytes.Buffer) },
	Reset: func(buf *bytes.Buffer) (*bytes.Buffer, bool) {
		buf.Reset()
		return buf, buf.Cap() <= 64<<10
	},
}

func greet(name string) string {
	buf := buffers.Get()
	defer buffers.Put(buf)
	fmt.Fprint(buf, "hello, ", name)
	return buf.String()
}

func TestFromSyncPool(t *testing.T) {
	buf := untyped.Get().(*bytes.Buffer)
	untyped.Put(buf)

	refused := buffers.Stats().Refused
	for _, name := range []string{"first", strings.Repeat("x", 100<<10), "last"} {
		if want := "hello, " + name; oldGreet(name) != want || greet(name) != want {
			t.Errorf("wrong greeting for a name of %d bytes", len(name))
		}
	}
	if got := buffers.Stats().Refused - refused; got != 1 {
		t.Errorf("%d buffers refused, want the large one alone", got)
	}
}

type request struct {
	fields []string
}

var requests = pool.Pool[*request]{
	New: func() *request { return new(request) },
	Reset: func(r *request) (*request, bool) {
		clear(r.fields)
		r.fields = r.fields[:0]
		return r, true
	},
}

func newRequests(limit int) (*pool.Bounded[*request], error) {
	return pool.NewBounded(pool.BoundedConfig[*request]{
		Max: limit,
		New: func(context.Context) (*request, error) { return new(request), nil },
	})
}

func serve(ctx context.Context, requests *pool.Bounded[*request], handle func(*request) error) error {
	lease, err := requests.Get(ctx) // or TryGet, for ErrExhausted instead of a wait
	if err != nil {
		return err
	}
	defer lease.Release()
	return handle(lease.Value())
}

func TestFromGenPool(t *testing.T) {
	for range 3 {
		r := requests.Get()
		if len(r.fields) != 0 {
			t.Errorf("a request came with fields %q", r.fields)
		}
		r.fields = append(r.fields, "used")
		requests.Put(r)
	}

	capped, err := newRequests(1)
	if err != nil {
		t.Fatal(err)
	}
	defer capped.Close()
	err = serve(t.Context(), capped, func(*request) error {
		lease, err := capped.TryGet(t.Context())
		lease.Release()
		return err
	})
	if !errors.Is(err, pool.ErrExhausted) {
		t.Errorf("a second request at a limit of 1: %v, want ErrExhausted", err)
	}
	if got := capped.Stats(); got.Idle != 1 || got.InUse != 0 {
		t.Errorf("the request was not given back: %+v", got)
	}
}

func oldSendID(w io.Writer, id int64) error {
	buf := bytebufferpool.Get()
	defer bytebufferpool.Put(buf)
	buf.SetString("id=")
	buf.B = strconv.AppendInt(buf.B, id, 10)
	_, err := buf.WriteTo(w)
	return err
}

func sendID(w io.Writer, id int64) error {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	_, _ = buf.WriteString("id=")
	_, _ = buf.Write(strconv.AppendInt(buf.AvailableBuffer(), id, 10))
	_, err := buf.WriteTo(w)
	return err
}

func TestFromBytebufferpool(t *testing.T) {
	var before, after strings.Builder
	for _, id := range []int64{123456, 7} {
		if err := errors.Join(oldSendID(&before, id), sendID(&after, id)); err != nil {
			t.Fatal(err)
		}
	}
	if want := "id=123456id=7"; before.String() != want || after.String() != want {
		t.Errorf("sent %q before and %q after, want %q", &before, &after, want)
	}
}

func TestOnlyOurWriteToDrains(t *testing.T) {
	left := func(buf interface {
		io.StringWriter
		io.WriterTo
		Len() int
	}) int {
		_, _ = buf.WriteString("abc")
		_, _ = buf.WriteTo(io.Discard)
		return buf.Len()
	}
	if theirs, ours := left(new(bytebufferpool.ByteBuffer)), left(new(bytepool.Buffer)); theirs != 3 || ours != 0 {
		t.Errorf("WriteTo left %d bytes in theirs and %d in ours, want 3 and 0", theirs, ours)
	}
}
