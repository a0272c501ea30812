package pool

import (
	"bytes"
	"context"
	"runtime"
	"runtime/pprof"
	"testing"
	"unsafe"
)

func newIdleBounded(t *testing.T) *Bounded[int] {
	b, err := NewBounded(BoundedConfig[int]{Max: 4, New: func(context.Context) (int, error) { return 0, nil }})
	if err != nil {
		t.Fatal(err)
	}
	if err := b.Prewarm(t.Context(), 4); err != nil {
		t.Fatal(err)
	}
	return b
}

// awaitCallOf returns once some goroutine is in the named function.
func awaitCallOf(t *testing.T, function string) {
	for {
		var stacks bytes.Buffer
		if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(stacks.Bytes(), []byte(function)) {
			return
		}
		runtime.Gosched()
	}
}

// A burst of creation sends Gets to the mutex. If each of them set queueing while
// it searched, then with enough processors it would send another after it, for
// ever. This test stops such a Get in its search, and looks at the flag.
func TestBoundedConvoyDoesNotFeedItself(t *testing.T) {
	b := newIdleBounded(t)
	for i := range b.idle {
		b.idle[i].mu.Lock()
	}
	diverted := make(chan error)
	go func() {
		l, err := b.getSlow(context.Background(), waitingGet, nil) // it saw queueing, which has since been cleared
		l.Release()
		diverted <- err
	}()
	awaitCallOf(t, "(*idleList[...]).claim")
	if b.queueing.Load() {
		t.Error("a Get that will find an idle object sends newcomers to the mutex")
	}
	for i := range b.idle {
		b.idle[i].mu.Unlock()
	}
	if err := <-diverted; err != nil || b.queueing.Load() || b.Stats().Waits != 0 {
		t.Errorf("got error %v, queueing %v and %+v", err, b.queueing.Load(), b.Stats())
	}
}

func TestBoundedRequestsShareNoCacheLine(t *testing.T) {
	if size := unsafe.Sizeof(request[int]{}); size != 256 && unsafe.Sizeof(uintptr(0)) == 8 {
		t.Errorf("a request has %d bytes: adjust its padding", size)
	}
}

func TestBoundedCheckRulesCanFail(t *testing.T) {
	for name, spoil := range map[string]func(*Bounded[int]){
		"a stuck flag":   func(b *Bounded[int]) { b.queueing.Store(true) },
		"a lost place":   func(b *Bounded[int]) { b.places-- },
		"a wrong sum":    func(b *Bounded[int]) { b.queue.wanted++ },
		"a lost wake-up": func(b *Bounded[int]) { b.max++; b.queueing.Store(true); b.queue.insert(&request[int]{want: 1}) },
	} {
		b := newIdleBounded(t)
		if err := b.CheckRules(); err != nil {
			t.Fatal(err)
		}
		if spoil(b); b.CheckRules() == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
