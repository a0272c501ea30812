//go:build race && !percore_check

package pool_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/percore/percore/internal/race"
	"github.com/percore/percore/pool"
)

// inTurn runs first on another goroutine and then second on this one, in an
// order that the race detector does not know of.
func inTurn(first, second func()) {
	var done atomic.Bool
	go func() {
		first()
		race.Disable()
		done.Store(true)
		race.Enable()
	}()
	race.Disable()
	for !done.Load() {
		runtime.Gosched()
	}
	race.Enable()
	second()
}

func TestPutHappensBeforeGet(t *testing.T) {
	setProcs(t, 1)
	// The pointer is not the first word, and the pool is first used by first.
	type view struct {
		ok   bool
		data []int
	}
	p := pool.Pool[view]{KeepIdle: 1000}
	const n = 500
	inTurn(func() {
		l := p.Local()
		for i := range n {
			[]func(view){p.Put, l.Put, func(v view) { p.PutMany([]view{v}) }}[i%3](view{true, []int{1}})
		}
		l.Flush()
	}, func() {
		for range n {
			p.Get().data[0]++
		}
	})
}

var racyPrograms = map[string]func(p *pool.Pool[*object], shared *int){
	// Both use one shard, but no object passes from the first to the second.
	"through a shard": func(p *pool.Pool[*object], shared *int) {
		inTurn(func() {
			*shared++
			p.Put(newObject())
			p.Get()
		}, func() {
			p.Put(newObject())
			p.Get()
			p.Stats()
			*shared++
		})
	},
	"after Put": func(p *pool.Pool[*object], shared *int) {
		inTurn(func() {
			p.Put(newObject())
			*shared++
		}, func() {
			p.Get()
			*shared++
		})
	},
}

func TestUsersRacesShow(t *testing.T) {
	const env = "PERCORE_RACY_PROGRAM"
	if name, state, ok := strings.Cut(os.Getenv(env), "/"); ok {
		setProcs(t, 1)
		p := newPool()
		if state == "hot" {
			heat(p)
			drain(p)
		}
		racyPrograms[name](p, new(int))
		return
	}
	for name := range racyPrograms {
		for _, state := range []string{"cold", "hot"} {
			child := exec.Command(os.Args[0], "-test.run=^TestUsersRacesShow$")
			child.Env = append(os.Environ(), env+"="+name+"/"+state, "GORACE=atexit_sleep_ms=0")
			if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "DATA RACE") {
				t.Errorf("%s, %s: the race went unseen:\n%s", name, state, out)
			}
		}
	}
}
