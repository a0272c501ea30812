package pool_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/percore/percore/pool"
)

func TestReset(t *testing.T) {
	p := pool.Pool[[]byte]{Reset: func(b []byte) ([]byte, bool) {
		if cap(b) == 2 {
			return nil, true
		}
		return b[:0], cap(b) < 10
	}}
	p.Put(make([]byte, 2))
	p.Put(make([]byte, 10))
	p.Put(make([]byte, 5))
	if got := drain(&p); len(got) != 1 || len(got[0]) != 0 || cap(got[0]) != 5 {
		t.Errorf("kept %v, want only the emptied slice of 5", got)
	}
	if st := p.Stats(); st.Puts != 3 || st.Refused != 2 {
		t.Errorf("Stats = %+v, want 2 of 3 refused", st)
	}
}

// park waits for another goroutine. With one processor the caller has to give
// that up, which is fatal if it is pinned.
func park() {
	done := make(chan struct{})
	go close(done)
	<-done
}

func TestHooksRunUnpinned(t *testing.T) {
	coldAndHot(t, newPool, func(t *testing.T, p *pool.Pool[*object]) {
		var hook func()
		run := func() {
			if h := hook; h != nil {
				hook = nil
				h()
			}
		}
		p.New = func() *object { run(); return newObject() }
		p.Reset = func(x *object) (*object, bool) { run(); return x, true }
		for _, call := range []func(){
			func() { drain(p); p.Get() }, func() { drain(p); p.GetMany(make([]*object, 2)) }, func() { p.Prewarm(2) },
			func() { p.Put(newObject()) }, func() { p.PutMany([]*object{newObject()}) }, func() { p.Local().Put(newObject()) },
		} {
			hook = func() { panic(errors.New("boom")) }
			checkPanics(t, "boom", call)
			for _, hook = range []func(){park, runtime.GC, func() { cycle(p, 3); p.Clear(); p.Stats() }} {
				if call(); hook != nil {
					t.Fatal("the hook did not run")
				}
			}
		}
		cycle(p, 5)
		checkAddsUp(t, p.Stats())
		if n := len(drain(p)); n < 5 {
			t.Errorf("afterwards the pool keeps %d of 5", n)
		}
	})
}
