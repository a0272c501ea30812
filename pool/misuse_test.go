package pool_test

import (
	"testing"

	"github.com/percore/percore/pool"
)

func eachCall(p *pool.Pool[*object]) []func() {
	return []func(){
		func() { p.Get() }, func() { p.GetIdle() }, func() { p.Put(newObject()) }, func() { p.Put(nil) },
		func() { p.GetMany(nil) }, func() { p.PutMany(nil) }, func() { p.Prewarm(0) },
		func() { p.Clear() }, func() { p.Stats() }, func() { p.Local() },
	}
}

func TestBadSettings(t *testing.T) {
	for want, p := range map[string]*pool.Pool[*object]{
		"KeepIdle is negative":    {KeepIdle: -1},
		"MaxIdle is negative":     {MaxIdle: -1},
		"IdleTimeout is negative": {IdleTimeout: -1},
		"KeepIdle (3) is above":   {KeepIdle: 3, MaxIdle: 2},
	} {
		for _, call := range eachCall(p) {
			checkPanics(t, want, call)
		}
	}
}

func TestNilReceiver(t *testing.T) {
	var l *pool.Local[int]
	for _, call := range append(eachCall(nil), func() { l.Get() }, func() { l.Put(1) }, func() { l.Flush() }) {
		checkPanics(t, "nil pointer", call)
	}
}
