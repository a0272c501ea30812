package bytes_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"

	"google.golang.org/grpc/experimental"

	"github.com/percore/percore/bytepool"
)

func Example_gRPC() {
	buffers := &bytepool.Pool{Zero: true}
	experimental.SetDefaultBufferPool(buffers.Pointers()) // only from an init function
}

// pooledBody releases its Buffer when the HTTP client has finished with it.
type pooledBody struct {
	mu  sync.Mutex // the client may call Close during a Read
	buf *bytepool.Buffer
}

func (b *pooledBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Read(p)
}

func (b *pooledBody) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buf.Release()
	return nil
}

// newPost takes over buf: the caller must not use or release it afterwards.
func newPost(ctx context.Context, url string, buf *bytepool.Buffer) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, &pooledBody{buf: buf})
	if err != nil {
		return nil, err
	}
	req.ContentLength = int64(buf.Len())
	return req, nil
}

// net/http does not know a Buffer's length, and sends it chunked unless it is told.
// Nor can it send the body again, so it returns a 307 instead of following it.
func Example_requestBody() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
		fmt.Fprintf(w, "length %d, encoding %v, body %q, error %v", r.ContentLength, r.TransferEncoding, body, err)
	}))
	defer server.Close()

	var p bytepool.Pool
	hello := func() *bytepool.Buffer {
		buf := p.NewBuffer()
		fmt.Fprint(buf, "hello")
		return buf
	}
	send := func(req *http.Request, err error) {
		if err != nil {
			log.Fatal(err)
		}
		resp, err := server.Client().Do(req)
		if err != nil {
			log.Fatal(err)
		}
		defer resp.Body.Close()
		seen, err := io.ReadAll(resp.Body)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d: %s\n", resp.StatusCode, seen)
	}
	send(http.NewRequest(http.MethodPost, server.URL, hello()))
	send(newPost(context.Background(), server.URL, hello()))
	send(newPost(context.Background(), server.URL+"/moved", hello()))
	// Output:
	// 200: length -1, encoding [chunked], body "hello", error <nil>
	// 200: length 5, encoding [], body "hello", error <nil>
	// 307: length 5, encoding [], body "hello", error <nil>
}
