package bytepool_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httputil"
	"net/url"
	"os"

	"github.com/percore/percore/bytepool"
)

func Example() {
	id := []byte{0xC0, 0xFF, 0xEE}
	b := bytepool.Get(hex.EncodedLen(len(id)))
	defer bytepool.Put(b)

	n := hex.Encode(b, id) // b held someone else's bytes: use only what you write
	fmt.Printf("%s\n", b[:n])
	// Output: c0ffee
}

func ExamplePool() {
	frames := bytepool.Pool{MaxSize: 1 << 20, MaxIdleBytes: 64 << 20, Zero: true}

	b := frames.Get(100)
	copy(b, "secret")
	frames.Put(b)

	b = frames.Get(100)
	fmt.Printf("%d %d %v\n", len(b), cap(b), b[:6])
	frames.Put(b)
	// Output: 100 112 [0 0 0 0 0 0]
}

func ExampleGrow() {
	ids := [][]byte{{0xC0, 0xFF}, {0xEE}}

	var line []byte
	for _, id := range ids {
		line = hex.AppendEncode(bytepool.Grow(line, hex.EncodedLen(len(id))), id)
	}
	fmt.Printf("%s\n", line)
	bytepool.Put(line) // Grow has put back the slices that line outgrew
	// Output: c0ffee
}

func ExampleBuffer() {
	var b bytepool.Buffer
	defer b.Release()

	fmt.Fprintf(&b, "%d bottles\n", 99)
	if _, err := b.WriteTo(os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output: 99 bottles
}

func ExampleBuffer_json() {
	send := func(w io.Writer, reply any) error {
		var b bytepool.Buffer
		defer b.Release()
		if err := json.NewEncoder(&b).Encode(reply); err != nil {
			return err
		}
		_, err := b.WriteTo(w)
		return err
	}
	if err := send(os.Stdout, map[string]int{"bottles": 99}); err != nil {
		fmt.Println(err)
	}
	// Output: {"bottles":99}
}

func ExamplePool_Fixed() {
	rewrite := func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "localhost:8080"}) }
	proxy := &httputil.ReverseProxy{Rewrite: rewrite, BufferPool: bytepool.Default().Fixed(32 << 10)}

	b := proxy.BufferPool.Get() // as the proxy does for each response
	fmt.Println(len(b))
	proxy.BufferPool.Put(b)
	// Output: 32768
}

func ExamplePool_Pointers() {
	p := bytepool.Pool{Zero: true} // as gRPC's own pool is
	buffers := p.Pointers()        // for gRPC's experimental.BufferPool and WithBufferPool

	b := buffers.Get(2000)
	fmt.Println(len(*b))
	buffers.Put(b)
	// Output: 2000
}
