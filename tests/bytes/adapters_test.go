package bytes_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/experimental"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/mem"

	"github.com/percore/percore/bytepool"
)

// codecPool serves gRPC's protobuf codec, which ignores a connection's pool.
var codecPool bytepool.Pool

func init() { experimental.SetDefaultBufferPool(codecPool.Pointers()) }

// echoAll sends distinct messages from several goroutines, and wants each back.
func echoAll(t *testing.T, echo func([]byte) ([]byte, error)) {
	var wg sync.WaitGroup
	for g := range byte(4) {
		wg.Go(func() {
			source := rand.NewChaCha8([32]byte{g})
			for _, n := range []int{0, 1, 1023, 1024, 1025, 16 << 10, 32<<10 + 1, 1<<20 + 1, 5000, 100_000, 5000} {
				sent := make([]byte, n)
				_, _ = source.Read(sent)
				if got, err := echo(sent); err != nil || !bytes.Equal(got, sent) {
					t.Errorf("sent %d bytes, got %d other bytes, error %v", n, len(got), err)
				}
			}
		})
	}
	wg.Wait()
}

func TestReverseProxy(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the client checks it
		_, _ = w.Write(body)
	}))
	defer backend.Close()
	target, err := url.Parse(backend.URL)
	if err != nil {
		t.Fatal(err)
	}
	var p bytepool.Pool
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  backend.Client().Transport,
		BufferPool: p.Fixed(32 << 10),
	})
	echoAll(t, func(sent []byte) ([]byte, error) {
		resp, err := proxy.Client().Post(proxy.URL, "application/octet-stream", bytes.NewReader(sent))
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		return io.ReadAll(resp.Body)
	})
	proxy.Close() // waits for its handlers
	if st := p.Stats(); st.Hits == 0 || st.Puts != st.Hits+st.Misses {
		t.Errorf("got %+v, want reuse, and every slice back", st)
	}
}

type echoService struct {
	testpb.UnimplementedTestServiceServer
}

func (echoService) UnaryCall(_ context.Context, r *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	return &testpb.SimpleResponse{Payload: r.GetPayload()}, nil
}

// strictPool checks what Pointers relies on: that gRPC returns only pointers
// that it was given, once each, with their capacity whole.
type strictPool struct {
	mem.BufferPool
	t   *testing.T
	out sync.Map // from pointer to capacity
}

func (s *strictPool) Get(n int) *[]byte {
	b := s.BufferPool.Get(n)
	if _, twice := s.out.Swap(b, cap(*b)); twice {
		s.t.Error("a pointer has two owners")
	}
	return b
}

func (s *strictPool) Put(b *[]byte) {
	if capacity, _ := s.out.LoadAndDelete(b); capacity != cap(*b) {
		s.t.Errorf("gRPC returned capacity %d, for %v", cap(*b), capacity)
	}
	s.BufferPool.Put(b)
}

func TestGRPC(t *testing.T) {
	for _, compressor := range []string{"identity", gzip.Name} {
		for _, p := range []*bytepool.Pool{{}, {Zero: true, MaxSize: 20_000, MaxIdleBytes: 1 << 20}} {
			t.Run(fmt.Sprintf("%s,Zero=%v", compressor, p.Zero), func(t *testing.T) {
				client, stop := serveEcho(t, &strictPool{BufferPool: p.Pointers(), t: t})
				defer stop()
				echoAll(t, func(sent []byte) ([]byte, error) {
					request := &testpb.SimpleRequest{Payload: &testpb.Payload{Body: sent}}
					resp, err := client.UnaryCall(t.Context(), request, grpc.UseCompressor(compressor))
					return resp.GetPayload().GetBody(), err
				})
				if st, codec := p.Stats(), codecPool.Stats(); st.Hits == 0 || codec.Hits == 0 {
					t.Errorf("no reuse: the transport has %+v, the codec %+v", st, codec)
				}
			})
		}
	}
}

func serveEcho(t testing.TB, buffers mem.BufferPool) (client testpb.TestServiceClient, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(experimental.BufferPool(buffers))
	testpb.RegisterTestServiceServer(server, echoService{})
	go func() { _ = server.Serve(listener) }() // a failure shows in the calls

	conn, err := grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), experimental.WithBufferPool(buffers))
	if err != nil {
		server.Stop()
		t.Fatal(err)
	}
	return testpb.NewTestServiceClient(conn), func() {
		_ = conn.Close()
		server.Stop()
	}
}
