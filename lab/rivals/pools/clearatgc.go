package pools

import (
	"runtime"
	"weak"
)

// ClearAtGC is NeverEvict, emptied once in every GC cycle.
//
// The old sync.Pool was emptied by the runtime, with the world stopped, as a
// cycle began. A library has no such hook, so this one is emptied by a
// finalizer as a cycle ends. It misses as often, but adds nothing to the pause.
// A caller that starts a cycle itself gets the old timing by calling Clear first.
type ClearAtGC struct{ NeverEvict }

// NewClearAtGC returns an empty pool that calls create on a miss.
func NewClearAtGC(create func() *Object) *ClearAtGC {
	p := &ClearAtGC{NeverEvict{create: create}}
	runtime.SetFinalizer(&sentinel{weak.Make(p)}, (*sentinel).collected)
	return p
}

// Clear drops every idle object.
func (p *ClearAtGC) Clear() { p.caches.Store(nil) }

// A sentinel is garbage in every cycle, until its pool is too.
type sentinel struct{ pool weak.Pointer[ClearAtGC] }

func (s *sentinel) collected() {
	if p := s.pool.Value(); p != nil {
		p.Clear()
		runtime.SetFinalizer(s, (*sentinel).collected)
	}
}
