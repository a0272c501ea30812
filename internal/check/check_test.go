//go:build percore_check

package check_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/percore/percore/bytepool"
	"github.com/percore/percore/internal/tick/ticktest"
	"github.com/percore/percore/pool"
)

// sites collects the lines that a panic must name.
type sites []string

// at notes the caller's line, and passes x through.
func at[T any](s *sites, x T) T {
	_, file, line, _ := runtime.Caller(1)
	*s = append(*s, fmt.Sprintf("at:\n\t%s:%d ", file, line))
	return x
}

func checkCaught(t *testing.T, name, kind string, misuse func(*sites)) {
	t.Run(name, func(t *testing.T) {
		var want sites
		defer func() {
			got := fmt.Sprint(recover())
			if !strings.HasPrefix(got, "percore: "+kind) {
				t.Fatalf("panic = %s, want %q", got, kind)
			}
			for _, site := range want {
				if !strings.Contains(got, site) {
					t.Errorf("panic = %s\nwant %q", got, site)
				}
			}
		}()
		misuse(&want)
	})
}

func putTwice[T any](x T) func(*sites) {
	return func(s *sites) {
		var p pool.Pool[T]
		p.Put(at(s, x))
		p.Put(at(s, x))
	}
}

func TestDoublePut(t *testing.T) {
	ticktest.Manual(t)
	for name, misuse := range map[string]func(*sites){
		"pointer":          putTwice(new(int)),
		"slice":            putTwice(make([]string, 0, 1)),
		"map":              putTwice(map[int]int{}),
		"pointer in any":   putTwice[any](new(int)),
		"slice in any":     putTwice[any]([]int{1}),
		"map in any":       putTwice[any](map[string]bool{}),
		"pointer in error": putTwice(fmt.Errorf("%w", bytes.ErrTooLarge)),
		"two pools": func(s *sites) {
			var p, q pool.Pool[*int]
			x := new(int)
			p.Put(at(s, x))
			q.Put(at(s, x))
			runtime.KeepAlive(&p)
		},
		"Local": func(s *sites) {
			l, x := new(pool.Pool[*int]).Local(), new(int)
			l.Put(at(s, x))
			l.Put(at(s, x))
		},
		"Local, flushed and aged": func(s *sites) {
			var p pool.Pool[*int]
			l, x := p.Local(), new(int)
			l.Put(at(s, x))
			l.Flush()
			ticktest.Collect(2)
			p.PutMany(at(s, []*int{new(int), x}))
		},
		"refused the second time": func(s *sites) {
			p := pool.Pool[*int]{Reset: func(x *int) (*int, bool) { *x++; return x, *x == 1 }}
			x := new(int)
			p.Put(at(s, x))
			p.Put(at(s, x))
		},
		"bytepool, resliced": func(s *sites) {
			b := bytepool.Get(100)
			bytepool.Put(at(s, b))
			bytepool.Put(at(s, b[:0]))
		},
		"Pointers": func(s *sites) {
			p := new(bytepool.Pool).Pointers()
			b := p.Get(100)
			p.Put(at(s, b))
			p.Put(at(s, b))
		},
		"Buffer": func(s *sites) {
			var p bytepool.Pool
			buf := p.NewBuffer()
			buf.Grow(100)
			p.Put(at(s, buf.Bytes()))
			at(s, buf).Release()
		},
	} {
		checkCaught(t, name, "double Put", misuse)
	}
}

func TestWriteAfterPut(t *testing.T) {
	ticktest.Manual(t)
	for name, misuse := range map[string]func(*sites){
		"bytepool, past the length": func(s *sites) {
			p := bytepool.Pool{Zero: true}
			b := p.Get(100)
			p.Put(at(s, b[:1]))
			b[99] = 0
			p.Get(100)
		},
		"released Buffer": func(s *sites) {
			var p bytepool.Pool
			buf := p.NewBuffer()
			_, _ = buf.WriteString("secret")
			view := buf.Bytes()
			at(s, buf).Release()
			view[0] = 'x'
			p.Get(6)
		},
		"outgrown Buffer": func(s *sites) {
			var p bytepool.Pool
			buf := p.NewBuffer()
			_, _ = buf.WriteString("secret")
			view := buf.Bytes()
			_, _ = buf.Write(at(s, make([]byte, 1000)))
			view[0] = 'x'
			p.Get(6)
		},
		"Pool, emptied": func(s *sites) {
			var p pool.Pool[[]byte]
			b := make([]byte, 10)
			p.Put(at(s, b[:0]))
			b[3] = 1
			p.Get()
		},
		"Local, by pointer": func(s *sites) {
			l, b := new(pool.Pool[any]).Local(), make([]byte, 10)
			l.Put(at(s, &b))
			b[3] = 1
			l.Get()
		},
	} {
		checkCaught(t, name, "write after Put", misuse)
	}
}

func TestStaleReadsSeePoison(t *testing.T) {
	var p pool.Pool[[]byte]
	arena := []byte("mine|neighbour")
	p.Put(arena[:4])
	scratch := append(bytepool.Get(0), "secret"...)
	bytepool.Put(scratch)
	if want := "\xdb\xdb\xdb\xdb|neighbour"; string(arena) != want || string(scratch) != strings.Repeat("\xdb", 6) {
		t.Errorf("while idle: %q and %q", arena, scratch)
	}
	if got := p.Get(); string(got) != "mine" {
		t.Errorf("a Pool must keep what its slices hold; got %q", got)
	}
}

func TestNoFalseAlarms(t *testing.T) {
	t.Run("no identity", func(t *testing.T) {
		type unhashable struct{ s []int }
		values := []any{1, "s", unhashable{[]int{1}}, [1][]int{}, func() {}, new(struct{}), []byte{}, make([]struct{}, 3), (*[]byte)(nil), []int(nil), map[int]int(nil)}
		var p pool.Pool[any]
		for _, x := range append(values, values...) {
			p.Put(x)
		}
		if got := p.Stats().Puts; got != uint64(2*len(values)) {
			t.Errorf("%d Puts", got)
		}
	})
	t.Run("no longer idle", func(t *testing.T) {
		p := pool.Pool[*int]{MaxIdle: 1}
		x, y := new(int), new(int)
		for _, leave := range []func(){func() { p.Get() }, p.Clear, func() { ticktest.Collect(4) }} {
			p.Put(x)
			p.Put(y) // refused
			p.Put(y)
			leave()
		}
		if p.Put(x); p.Get() != x {
			t.Error("x did not come back")
		}
	})
	t.Run("cleared from a busy pool", func(t *testing.T) {
		var p, q pool.Pool[*int]
		x := new(int)
		for range 1000 {
			p.Put(x)
			p.Get()
		}
		p.Put(x)
		p.Clear()
		if q.Put(x); q.Get() != x {
			t.Error("x did not come back")
		}
	})
	t.Run("addresses reused", func(t *testing.T) {
		seen, reused := map[string]bool{}, 0
		for range 20 {
			p := new(pool.Pool[*[64]byte])
			for _, put := range []func(*[64]byte){p.Put, p.Local().Put} {
				for range 10 {
					x := new([64]byte)
					if address := fmt.Sprintf("%p", x); seen[address] {
						reused++
					} else {
						seen[address] = true
					}
					put(x)
				}
			}
			runtime.GC()
		}
		if reused == 0 {
			t.Error("no address was reused, so nothing was tested")
		}
	})
}

func TestKeepsNothingAlive(t *testing.T) {
	var p bytepool.Pool
	handedOut, idle := make([]byte, 64), make([]byte, 128)
	watched := []weak.Pointer[byte]{weak.Make(&handedOut[0]), weak.Make(&idle[0])}
	p.Put(handedOut)
	p.Put(idle)
	p.Get(64)
	ticktest.Collect(4)
	for i, w := range watched {
		if w.Value() != nil {
			t.Errorf("slice %d is alive", i)
		}
	}
	runtime.KeepAlive(&p)
}
