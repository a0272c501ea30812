package slabwriter_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

var errUnreachable = errors.New("collector is unreachable")

// A remote is what a Writer from Open connects to. Each connection is a sink.
type remote struct {
	t           *testing.T
	unreachable atomic.Bool // opens fail with errUnreachable
	refusing    atomic.Bool // writes fail with errDisk
	// Optional. Opens and connections are numbered from 0.
	onOpen                   func(ctx context.Context, n int) error
	onWrite                  func(connection int, p []byte) (int, error)
	onFlush, onSync, onClose func() error

	mu          sync.Mutex
	openedAt    []time.Time
	connections []*sink
}

func (r *remote) open(ctx context.Context) (io.WriteCloser, error) {
	r.mu.Lock()
	n := len(r.openedAt)
	r.openedAt = append(r.openedAt, time.Now())
	r.mu.Unlock()
	if r.onOpen != nil {
		if err := r.onOpen(ctx, n); err != nil {
			return nil, err
		}
	}
	if r.unreachable.Load() {
		return nil, errUnreachable
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	number := len(r.connections)
	s := &sink{t: r.t, onFlush: r.onFlush, onSync: r.onSync, onWrite: func(_ int, p []byte) (int, error) {
		switch {
		case r.refusing.Load():
			return 0, errDisk
		case r.onWrite != nil:
			return r.onWrite(number, p)
		}
		return len(p), nil
	}}
	r.connections = append(r.connections, s)
	return connection{s, r.onClose}, nil
}

func (r *remote) heal() {
	r.unreachable.Store(false)
	r.refusing.Store(false)
}

func (r *remote) opens() []time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.openedAt)
}

func (r *remote) sinks() []*sink {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.connections)
}

// want checks what all the connections have taken, one after another.
func (r *remote) want(want []byte) {
	r.t.Helper()
	all := &sink{t: r.t}
	for _, s := range r.sinks() {
		all.taken = append(all.taken, s.writes()...)
	}
	all.want(want)
}

// wantAllClosed checks that each connection was closed once, as its last call.
func (r *remote) wantAllClosed() {
	r.t.Helper()
	for i, s := range r.sinks() {
		if calls := s.methods(); !strings.HasSuffix(calls, "Close") || strings.Count(calls, "Close") != 1 {
			r.t.Fatalf("connection %d got %q, want one Close, at the end", i, calls)
		}
	}
}

type connection struct {
	*sink
	onClose func() error
}

func (c connection) Close() error { return c.control("Close", c.onClose) }

func unreachable(t *testing.T) *remote {
	r := &remote{t: t}
	r.unreachable.Store(true)
	return r
}

func refusing(t *testing.T) *remote {
	r := &remote{t: t}
	r.refusing.Store(true)
	return r
}

// outages are the two ways to be down, by the error that each gives.
var outages = map[error]func(*testing.T) *remote{errUnreachable: unreachable, errDisk: refusing}

// inEachOutage runs test in a bubble, once for each way to be down.
func inEachOutage(t *testing.T, test func(t *testing.T, r *remote, cause error)) {
	for cause, newRemote := range outages {
		t.Run(cause.Error(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newRemote(t), cause) })
		})
	}
}

var errTooBig = errors.New("call is too big")

// picky returns a remote that refuses calls above a limit, and takes at most
// piece bytes of the others.
func picky(t *testing.T, limit, piece int) *remote {
	return &remote{t: t, onWrite: func(_ int, p []byte) (int, error) {
		if len(p) > limit {
			return 0, errTooBig
		}
		return min(len(p), piece), nil
	}}
}

// own returns a Writer from Open that is closed at the end of the test.
func own(t *testing.T, open func(context.Context) (io.WriteCloser, error), cfg slabwriter.Config) *slabwriter.Writer {
	t.Helper()
	w, err := slabwriter.Open(open, patient(cfg))
	wantErr(t, err, nil)
	t.Cleanup(func() { w.Close() })
	return w
}

// An observer keeps what OnError and OnRecover were told.
type observer struct {
	mu         sync.Mutex
	errs       []error
	recoveries int
}

func (o *observer) watch(cfg slabwriter.Config) slabwriter.Config {
	cfg.OnError = func(err error) { o.mu.Lock(); defer o.mu.Unlock(); o.errs = append(o.errs, err) }
	cfg.OnRecover = func() { o.mu.Lock(); defer o.mu.Unlock(); o.recoveries++ }
	return cfg
}

func (o *observer) heard() (errs []error, recoveries int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.errs), o.recoveries
}

// wantOneOutage checks that OnError ran once, with cause.
func (o *observer) wantOneOutage(t *testing.T, cause error, recoveries int) {
	t.Helper()
	errs, got := o.heard()
	if len(errs) != 1 || !errors.Is(errs[0], cause) || got != recoveries {
		t.Fatalf("the hooks heard %.300v and %d recoveries, want one %v and %d", errs, got, cause, recoveries)
	}
}
