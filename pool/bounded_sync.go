package pool

import (
	"math"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/internal/spin"
)

// shardCount returns about one for each processor, and a power of two.
// Processors that share a shard are only slower.
func shardCount() int {
	processors := max(runtime.GOMAXPROCS(0), runtime.NumCPU())
	return 1 << bits.Len(uint(processors-1))
}

func processor() int {
	id := proc.Pin()
	proc.Unpin(id)
	return id
}

// A durationCounter is a sum in shardCount parts, so that adding to it moves no
// cache line. It saturates: 10,000 waiters would overflow it in eleven days.
type durationCounter []struct {
	atomic.Int64
	_ proc.Pad
}

func (c durationCounter) add(d time.Duration) {
	part := &c[processor()&(len(c)-1)]
	for {
		old := part.Load()
		if part.CompareAndSwap(old, saturatingAdd(old, int64(d))) {
			return
		}
	}
}

func (c durationCounter) sum() time.Duration {
	var sum int64
	for i := range c {
		sum = saturatingAdd(sum, c[i].Load())
	}
	return time.Duration(sum)
}

func saturatingAdd(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// A spinningMutex is a mutex for critical sections that are much shorter than
// putting a goroutine to sleep and waking it. A sync.Mutex spins only on a
// processor that has nothing else to run, which a saturated pool's never is.
type spinningMutex struct {
	sync.Mutex
	spins bool
}

// spinIfUseful turns spinning on, unless the lock's holder may well not be
// running: with one processor, or with more processors than cores.
func (m *spinningMutex) spinIfUseful() {
	n := runtime.GOMAXPROCS(0)
	m.spins = n > 1 && n <= runtime.NumCPU()
}

func (m *spinningMutex) Lock() {
	if m.spins {
		spin.Lock(&m.Mutex)
	} else {
		m.Mutex.Lock()
	}
}
