package bounded

import (
	"errors"

	"github.com/anishathalye/porcupine"

	"github.com/percore/percore/pool"
)

// The model is a pool behind one lock. A call of the real pool is one step of
// it, or several: a Get that makes its object is a create and a take. Each step
// must take effect at some moment within its span.

const firstMax = 2

type kind string

const (
	create  kind = "create"  // a place is taken, and its object is idle
	take    kind = "take"    // any Get lends the object, or a Sweep shows it
	release kind = "release" // or a Sweep keeps it
	discard kind = "discard" // or a Sweep refuses it
	detach  kind = "detach"
	reject  kind = "reject" // Check fails
	retire  kind = "retire" // the object goes out of reach, ahead of Destroy
	free    kind = "free"   // Destroy has returned, and the place is free

	clearPool kind = "clear"
	closePool kind = "close"
	setMax    kind = "setMax"

	// These are the calls that failed.
	get     kind = "get"
	tryGet  kind = "tryGet"
	getIdle kind = "getIdle"
	getMany kind = "getMany"

	// Between these, objects and places may be set aside where no history shows
	// them: for a GetMany or, with NewTimeout, by a New in the background.
	beginAside kind = "beginAside"
	endAside   kind = "endAside"
)

type step struct {
	kind   kind
	object int // from 0 to 63
	n      int // SetMax's argument, or the length of GetMany's
	err    error
}

// A set has a bit for each object.
type set uint64

type state struct {
	alive, idle, lent set
	unfit             set // must never be idle again
	surplus           set // alive when Max fell below their number, so they may be destroyed
	places, max       int
	asides            int
	closed            bool
}

// next returns the state after a step, and whether the step was allowed.
func (s state) next(c step) (ok bool, _ state) {
	o := set(1) << c.object
	isLent := s.lent&o != 0
	switch c.kind {
	case create:
		ok = !s.closed && s.places < s.max && (s.idle == 0 || s.asides > 0)
		s.alive, s.idle, s.places = s.alive|o, s.idle|o, s.places+1
	case take:
		ok = s.idle&o != 0
		s.idle, s.lent = s.idle&^o, s.lent|o
	case release:
		ok = isLent
		s.idle, s.lent = s.idle|o, s.lent&^o
	case discard:
		ok = isLent
		s.unfit, s.lent = s.unfit|o, s.lent&^o
	case detach:
		ok = isLent
		s.alive, s.lent, s.places = s.alive&^o, s.lent&^o, s.places-1
	case reject:
		ok = !isLent
		s.unfit |= o
	case retire:
		ok = !isLent
		s.idle &^= o
	case free:
		ok = !isLent && s.alive&(s.unfit|s.surplus)&o != 0
		s.alive, s.unfit, s.places = s.alive&^o, s.unfit|o, s.places-1
	case clearPool, closePool:
		ok = true
		s.unfit, s.closed = s.unfit|s.alive, s.closed || c.kind == closePool
	case setMax:
		ok = true
		if s.max = c.n; s.places > s.max {
			s.surplus |= s.alive
		}
	case beginAside:
		ok, s.asides = true, s.asides+1
	case endAside:
		ok, s.asides = true, s.asides-1
	default:
		ok = s.mayFail(c)
	}
	s.idle &^= s.unfit
	return ok, s
}

func (s state) mayFail(c step) bool {
	switch {
	case s.closed || errors.Is(c.err, pool.ErrClosed):
		return s.closed && errors.Is(c.err, pool.ErrClosed)
	case !errors.Is(c.err, pool.ErrExhausted):
		return c.kind == getMany && c.n > s.max
	case c.kind == getIdle:
		return s.asides > 0 || s.idle == 0
	case c.kind == tryGet:
		return s.asides > 0 || s.idle == 0 && s.places >= s.max
	}
	return false
}

var model = porcupine.Model{
	Init: func() any { return state{max: firstMax} },
	Step: func(s, c, _ any) (bool, any) { return s.(state).next(c.(step)) },
}
