package bounded_test

import (
	"errors"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/percore/percore/pool"
)

const maxObjects = 2

type kind int

const (
	get kind = iota
	tryGet
	release
	discard
	closePool
	// A Get that made an object and then found the pool closed is two steps:
	// this one, which takes a place, and the failure.
	takePlace
)

// A call is an operation with its result. Objects are numbered from 0 to 63.
type call struct {
	kind   kind
	object int
	fresh  bool // this call made the object
	err    error
}

// A state is a pool behind one lock. The sets have a bit for each object.
type state struct {
	idle, lent uint64
	alive      int
	closed     bool
}

func (s state) step(c call) (bool, state) {
	bit := uint64(1) << c.object
	switch {
	case c.kind == closePool:
		s.closed = true
		return true, s
	case c.kind == release, c.kind == discard:
		ok := s.lent&bit != 0
		if s.lent &^= bit; c.kind == release {
			s.idle |= bit
		} else {
			s.alive--
		}
		return ok, s
	case c.kind == takePlace:
		s.alive++
		return !s.closed && s.alive <= maxObjects, s
	case errors.Is(c.err, pool.ErrClosed):
		return s.closed, s
	case errors.Is(c.err, pool.ErrExhausted):
		return c.kind == tryGet && !s.closed && s.idle == 0 && s.alive == maxObjects, s
	case c.err != nil || s.closed:
		return false, s
	case c.fresh:
		ok := s.idle == 0 && s.alive < maxObjects
		s.lent |= bit
		s.alive++
		return ok, s
	}
	ok := s.idle&bit != 0
	s.idle, s.lent = s.idle&^bit, s.lent|bit
	return ok, s
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(s, c, _ any) (bool, any) { return s.(state).step(c.(call)) },
}

func TestModelRejectsFaults(t *testing.T) {
	make0, make1 := call{kind: get, fresh: true}, call{kind: get, object: 1, fresh: true}
	exhausted := call{kind: tryGet, err: pool.ErrExhausted}
	for name, calls := range map[string][]call{ // the last call of each is the fault
		"two owners":           {make0, {kind: get}},
		"cap overshoot":        {make0, make1, {kind: get, object: 2, fresh: true}},
		"idle but unreachable": {make0, make1, {kind: release}, exhausted},
		"made beside an idle":  {make0, {kind: release}, make1},
		"lost place":           {make0, make1, {kind: discard}, exhausted},
		"lent after Discard":   {make0, {kind: discard}, {kind: get}},
		"lent after Close":     {make0, {kind: closePool}, {kind: release}, {kind: get}},
		"closed too soon":      {{kind: get, err: pool.ErrClosed}},
		"Get did not wait":     {make0, make1, {kind: get, err: pool.ErrExhausted}},
	} {
		var history []porcupine.Operation
		for i, c := range calls {
			history = append(history, porcupine.Operation{Input: c, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if !porcupine.CheckOperations(model, history[:len(history)-1]) || porcupine.CheckOperations(model, history) {
			t.Errorf("%s: the model must reject the last call, and only that", name)
		}
	}
}
