package bytepool_test

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/percore/percore/bytepool"
)

// warm is enough calls to take a processor from the slow path to the fast one.
const warm = 200

// steady makes reuse certain: there is one processor, and no collection ages anything.
func steady(t *testing.T) {
	procs, percent := runtime.GOMAXPROCS(1), debug.SetGCPercent(-1)
	t.Cleanup(func() {
		runtime.GOMAXPROCS(procs)
		debug.SetGCPercent(percent)
	})
}

func panicOf(f func()) (r any) {
	defer func() { r = recover() }()
	f()
	return nil
}

func fill(b []byte, c byte) {
	for i := range b {
		b[i] = c
	}
}

func holdsOnly(b []byte, c byte) bool { return bytes.Count(b, []byte{c}) == len(b) }

func wantStats(t *testing.T, p *bytepool.Pool, want bytepool.Stats) {
	t.Helper()
	if got := p.Stats(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
