package bytes_test

import (
	"fmt"
	"runtime/metrics"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/experimental"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/mem"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/internal/cputime"
	"github.com/percore/percore/internal/tick/ticktest"
)

// grpcDefault is read before init replaces it.
var grpcDefault = mem.DefaultBufferPool()

// BenchmarkGRPCEcho has 16 callers echo messages over loopback. An iteration is one
// round with each pool, so give it a count, such as -benchtime 9x. It reports each
// pool's medians of CPU time for a call and of peak heap, client and server together.
//
// "tiers" is the control: gRPC's own pool with a tier for each power of two. What it
// gains over the default comes from the sizes, and not from bytepool.
func BenchmarkGRPCEcho(b *testing.B) {
	tiers, err := mem.NewBinaryTieredBufferPool(8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21)
	if err != nil {
		b.Fatal(err)
	}
	zeroing := &bytepool.Pool{Zero: true} // as gRPC's pools are
	pools := []struct {
		name string
		mem.BufferPool
	}{{"default", grpcDefault}, {"bytepool", zeroing.Pointers()}, {"tiers", tiers}}
	defer experimental.SetDefaultBufferPool(codecPool.Pointers())

	for _, size := range []int{2000, 10_000, 40_000, 200_000, 1_000_000} {
		b.Run(fmt.Sprint("bytes=", size), func(b *testing.B) {
			rounds := map[string][]float64{} // by unit
			for first := 0; b.Loop(); first++ {
				for i := range pools {
					p := pools[(first+i)%len(pools)]
					cpu, peak := echoRound(b, p.BufferPool, size)
					cpuUnit, peakUnit := p.name+"-cpu-us/call", p.name+"-peak-MiB"
					rounds[cpuUnit] = append(rounds[cpuUnit], cpu.Seconds()*1e6)
					rounds[peakUnit] = append(rounds[peakUnit], float64(peak)/(1<<20))
				}
			}
			b.ReportMetric(0, "ns/op") // hides the time of all pools together
			for unit, values := range rounds {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}

// echoRound starts with every pool empty, and warms this one before it counts CPU time.
func echoRound(b *testing.B, buffers mem.BufferPool, size int) (cpuPerCall time.Duration, peakHeap uint64) {
	const callers = 16
	ticktest.Collect(3)
	experimental.SetDefaultBufferPool(buffers) // for the codec; no call is running
	client, stop := serveEcho(b, buffers)
	defer stop()
	request := &testpb.SimpleRequest{Payload: &testpb.Payload{Body: make([]byte, size)}}
	echo := func(callsEach int) {
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() {
				for range callsEach {
					resp, err := client.UnaryCall(b.Context(), request)
					if got := len(resp.GetPayload().GetBody()); err != nil || got != size {
						b.Errorf("sent %d bytes, got %d, error %v", size, got, err)
						return
					}
				}
			})
		}
		wg.Wait()
	}

	callsEach := max(4, 2_000_000/(size+30_000)) // rounds of about equal length
	peak := watchHeap()
	echo(callsEach / 2)
	before := cputime.Used()
	echo(callsEach)
	return (cputime.Used() - before) / time.Duration(callers*callsEach), peak()
}

// watchHeap samples the heap's objects, garbage included, until peak is called.
func watchHeap() (peak func() uint64) {
	result := make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for most, every := uint64(0), time.Tick(time.Millisecond); ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case result <- most:
				return
			case <-every:
			}
		}
	}()
	return func() uint64 { return <-result }
}
