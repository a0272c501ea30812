package pools

import (
	"math/rand/v2"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/percore/percore/internal/proc"
)

// A selector returns a number to be masked. It is only a hint: the shard that
// it picks still needs its own synchronisation.

// byProcessor is too costly for the compiler to inline, so timed code spells it out.
func byProcessor() int {
	id := proc.Pin()
	proc.Unpin(id)
	return id
}

func byAddress() int {
	var local byte
	return int(uintptr(unsafe.Pointer(&local)) >> 12)
}

// byGoroutine reads the id in a few instructions on the common architectures,
// and parses a stack trace on the others.
func byGoroutine() int { return int(goid.Get()) }

func atRandom() int { return int(rand.Uint32()) }

// sum is small enough to be inlined, which makes its calls direct.
func sum(n int, choose func() int) (total int) {
	for range n {
		total += choose()
	}
	return total
}

func pinRepeatedly(n int) (total int) {
	for range n {
		id := proc.Pin()
		proc.Unpin(id)
		total += id
	}
	return total
}
