package writer_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"pgregory.net/rapid"
)

var errInjected = errors.New("injected fault")

// A fault is what a destination does with one call.
type fault struct {
	Delay  time.Duration
	Take   int // at most this many bytes
	Fail   bool
	Panics bool
}

const takeAll = 1 << 30

var faults = rapid.Custom(func(t *rapid.T) fault {
	f := fault{Take: takeAll}
	f.Delay = rapid.SampledFrom([]time.Duration{0, 0, 0, time.Millisecond, 30 * time.Millisecond, time.Minute}).Draw(t, "delay")
	switch rapid.IntRange(0, 9).Draw(t, "kind") {
	case 5, 6:
		f.Take = rapid.IntRange(1, 300).Draw(t, "short")
	case 7:
		f.Take, f.Fail = rapid.IntRange(1, 300).Draw(t, "cut"), true
	case 8:
		f.Take, f.Fail = 0, true
	case 9:
		f.Panics = true
	}
	return f
})

// A faulty destination follows its script, and is healthy after that.
type faulty struct {
	script     []fault
	overlapped atomic.Bool
	inCall     atomic.Bool

	mu    sync.Mutex
	calls []call
	data  []byte
}

// A call offered these bytes when the destination already had so many.
type call struct {
	at      int
	offered []byte
	failed  bool
}

func (d *faulty) enter() (leave func()) {
	if d.inCall.Swap(true) {
		d.overlapped.Store(true)
	}
	return func() { d.inCall.Store(false) }
}

func (d *faulty) Write(p []byte) (int, error) {
	defer d.enter()()
	d.mu.Lock()
	f := fault{Take: takeAll}
	if n := len(d.calls); n < len(d.script) {
		f = d.script[n]
	}
	d.calls = append(d.calls, call{len(d.data), append([]byte(nil), p...), f.Fail || f.Panics})
	d.mu.Unlock()

	time.Sleep(f.Delay) // p is read again afterwards, to catch a reuse of its memory
	if f.Panics {
		panic(errInjected)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	n := min(f.Take, len(p))
	d.data = append(d.data, p[:n]...)
	if f.Fail {
		return n, errInjected
	}
	return n, nil
}

func (d *faulty) Sync() error {
	defer d.enter()()
	time.Sleep(time.Millisecond)
	return nil
}

// state returns what the destination has been offered and has taken so far.
func (d *faulty) state() ([]call, []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls, d.data
}
