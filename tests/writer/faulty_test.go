package writer_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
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

func (f fault) failed() bool { return f.Fail || f.Panics }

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

// badRecords are the letters that fill one record in 13.
const badRecords = "ak"

// A faulty destination follows its script, and is healthy after that.
type faulty struct {
	script     []fault
	picky      bool // it refuses every call that has one of badRecords
	overlapped atomic.Bool
	inCall     atomic.Bool
	closes     atomic.Int32
	usedClosed atomic.Bool
	hangUp     chan struct{} // of a connection: Close ends the call that is running

	mu    sync.Mutex
	calls []call
	data  []byte

	// Of a faultyBuffer.
	flushFails []bool
	unflushed  int // bytes at the end of data
}

// A call offered these bytes when the destination already had so many.
type call struct {
	at      int
	offered []byte
	fault
}

func (d *faulty) enter() (leave func()) {
	if d.inCall.Swap(true) {
		d.overlapped.Store(true)
	}
	if d.closes.Load() > 0 && d.hangUp == nil {
		d.usedClosed.Store(true)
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
	if d.picky && bytes.ContainsAny(p, badRecords) {
		f = fault{Fail: true}
	}
	d.calls = append(d.calls, call{len(d.data), append([]byte(nil), p...), f})
	d.mu.Unlock()

	select { // p is read again afterwards, to catch a reuse of its memory
	case <-time.After(f.Delay):
	case <-d.hangUp:
		f = fault{Take: min(f.Take, len(p)/2), Fail: true}
	}
	if f.Panics {
		panic(errInjected)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls[len(d.calls)-1].fault = f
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

func (d *faulty) Close() error {
	if d.hangUp == nil {
		defer d.enter()()
	}
	if d.closes.Add(1) == 1 && d.hangUp != nil {
		close(d.hangUp)
	}
	return nil
}

// A faultyBuffer is a faulty destination whose bytes arrive only when a Flush
// succeeds. One that fails keeps them.
type faultyBuffer struct{ *faulty }

func (d faultyBuffer) Write(p []byte) (int, error) {
	n, err := d.faulty.Write(p)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unflushed += n
	return n, err
}

func (d faultyBuffer) Flush() error {
	defer d.enter()()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.flushFails) > 0 {
		fails := d.flushFails[0]
		if d.flushFails = d.flushFails[1:]; fails {
			return errInjected
		}
	}
	d.unflushed = 0
	return nil
}

// A faultyConn is a faulty destination that is a network connection.
type faultyConn struct {
	*faulty
	otherConnMethods
}

type otherConnMethods struct{ net.Conn }

func (faultyConn) LocalAddr() net.Addr  { return nil }
func (faultyConn) RemoteAddr() net.Addr { return nil }

// An opening is what a supplier does for a while.
type opening struct {
	Delay      time.Duration
	IgnoresCtx bool
	Fail       bool
	Times      int // in a row; a dozen failures make an outage of over a second
	Network    bool
	Script     []fault
}

var openings = rapid.Custom(func(t *rapid.T) opening {
	return opening{
		Delay:      rapid.SampledFrom([]time.Duration{0, 0, 0, time.Millisecond, 300 * time.Millisecond, time.Minute}).Draw(t, "delay"),
		IgnoresCtx: rapid.Bool().Draw(t, "ignoresCtx"),
		Fail:       rapid.IntRange(0, 2).Draw(t, "fail") == 2,
		Times:      rapid.SampledFrom([]int{1, 1, 2, 15}).Draw(t, "times"),
		Network:    rapid.Bool().Draw(t, "network"),
		Script:     rapid.SliceOfN(faults, 0, 6).Draw(t, "script"),
	}
})

// A supplier opens faulty destinations by its script, and healthy ones after that.
type supplier struct {
	script []opening
	picky  bool

	// Calls of open must not overlap, which the race detector checks as well.
	inCall, overlapped atomic.Bool
	repeats            int
	troubles           atomic.Uint64 // counts up while opens fail or are late

	mu     sync.Mutex
	opened []*faulty
}

func (s *supplier) open(ctx context.Context) (io.WriteCloser, error) {
	if s.inCall.Swap(true) {
		s.overlapped.Store(true)
	}
	defer s.inCall.Store(false)
	var o opening
	if len(s.script) > 0 {
		o = s.script[0]
		if s.repeats++; s.repeats == o.Times {
			s.script, s.repeats = s.script[1:], 0
		}
	}
	if o.Fail || o.Delay > time.Millisecond {
		s.troubles.Add(1)
		defer s.troubles.Add(1)
	}
	if o.IgnoresCtx {
		ctx = context.Background()
	}
	select {
	case <-time.After(o.Delay):
	case <-ctx.Done():
		return nil, errInjected
	}
	if o.Fail {
		return nil, errInjected
	}
	d := &faulty{script: o.Script, picky: s.picky}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, d)
	if o.Network {
		d.hangUp = make(chan struct{})
		return faultyConn{faulty: d}, nil
	}
	return d, nil
}

func (s *supplier) destinations() []*faulty {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opened
}
