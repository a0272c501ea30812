package pools

import (
	"math/bits"
	"runtime"

	"github.com/percore/percore/internal/proc"
)

type padded[T any] struct {
	shard T
	_     proc.Pad
}

// newShards makes a power of two of them, so that a mask picks one.
func newShards[T any]() []padded[T] {
	return make([]padded[T], 1<<bits.Len(uint(runtime.GOMAXPROCS(0)-1)))
}
