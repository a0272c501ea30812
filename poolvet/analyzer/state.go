package analyzer

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A state is what holds on a set of paths that treat the object alike.
type state struct {
	history
	values   map[ssa.Value]term // a missing value stands for itself
	memory   map[term]cell      // by address
	facts    map[term]bool      // the conditions that these paths have tested
	deferred []invocation       // in order of registration
}

// history is what has happened to the object. Its zero value follows no object.
type history struct {
	origin   ssa.Value   // where the object first appeared
	address  term        // the origin's term, if it is the address of a field
	released releaseSite // the call that gave it back
	handoff  handoff     // how another goroutine got it, if nothing has waited since
	lent     ref         // what it got
	owed     *ssa.Call   // the Get whose lease this function has yet to end
	fieldPut fieldPut    // the call that Put one of its fields, if the field still has that value
}

type releaseSite struct {
	call     ssa.CallInstruction
	how      release
	deferred bool // by a defer statement, or inside a function that one runs
}

type cell struct {
	value term
	store ssa.Instruction // the store that put a reference here, if it may be to blame
}

// An invocation is a call with its operands evaluated.
type invocation struct {
	instr ssa.CallInstruction
	fn    term
	args  []term // as callee returns them
}

func (a invocation) equal(b invocation) bool {
	return a.instr == b.instr && a.fn == b.fn && slices.Equal(a.args, b.args)
}

func newState() *state {
	return &state{values: map[ssa.Value]term{}, memory: map[term]cell{}, facts: map[term]bool{}}
}

func (s *state) clone() *state {
	return &state{s.history, maps.Clone(s.values), maps.Clone(s.memory), maps.Clone(s.facts), slices.Clone(s.deferred)}
}

func (s *state) eval(v ssa.Value) term {
	if c, ok := v.(*ssa.Const); ok {
		return constantTerm(c)
	}
	if t, ok := s.values[v]; ok {
		return t
	}
	return v
}

// gone reports whether r refers to memory that has been given back.
func (s *state) gone(r ref) bool {
	switch s.released.how {
	case put, putMany:
		return true
	case releaseBuffer, releaseLease:
		return r.contents
	}
	return false
}

// reaches returns a reference that t is, or that this function put inside t.
// Of several, it prefers one to the contents, which is gone whenever any is.
func (s *state) reaches(t term) (found ref, ok bool) {
	if r, ok := refOf(t); ok {
		return r, true
	}
	for _, addr := range s.cellsBehind(t) {
		c := s.memory[addr]
		if r, isRef := refOf(c.value); isRef && c.store != nil {
			found, ok = ref{holder, r.contents || found.contents}, true
		}
	}
	return found, ok
}

// cellsBehind returns the addresses of the known cells that t leads to.
func (s *state) cellsBehind(t term) []term {
	var found []term
	for todo := []term{t}; len(todo) > 0; todo = todo[1:] {
		for addr, c := range s.memory {
			if under(addr, todo[0]) && !slices.Contains(found, addr) {
				found = append(found, addr)
				todo = append(todo, c.value)
			}
		}
	}
	return found
}

// forget drops all knowledge that is expressed in terms that match.
func (s *state) forget(match func(term) bool) {
	stale := func(t term) bool { return mentions(t, match) }
	maps.DeleteFunc(s.values, func(_ ssa.Value, t term) bool { return stale(t) })
	for addr, c := range s.memory {
		if stale(c.value) {
			c = cell{value: s.settle(c.value)}
			s.memory[addr] = c
		}
		if stale(addr) || stale(c.value) {
			delete(s.memory, addr)
		}
	}
	maps.DeleteFunc(s.facts, func(t term, _ bool) bool { return stale(t) })
	if stale(s.address) {
		s.address = nil
	}
}

// forgetContents stops following the object's storage, which it has let go of.
func (s *state) forgetContents() {
	s.forget(func(t term) bool {
		r, ok := t.(ref)
		return ok && r.contents
	})
}

// overwrite drops what is known of the memory at addr and behind it.
func (s *state) overwrite(addr term) {
	maps.DeleteFunc(s.memory, func(at term, _ cell) bool { return under(at, addr) })
	s.forget(func(t term) bool {
		old, ok := t.(loaded)
		return ok && under(old.from, addr)
	})
}

// holdsObject reports whether anything still refers to the object.
func (s *state) holdsObject() bool {
	for _, t := range s.values {
		if isRef(t) {
			return true
		}
	}
	for _, c := range s.memory {
		if isRef(c.value) {
			return true
		}
	}
	return s.address != nil || s.owesBatch() || slices.ContainsFunc(s.deferred, func(call invocation) bool {
		return slices.ContainsFunc(call.args, isRef)
	})
}

// alike reports whether two states agree on everything about the object.
func (s *state) alike(other *state) bool {
	return s.history == other.history &&
		slices.EqualFunc(s.deferred, other.deferred, invocation.equal) &&
		s.refsWithin(other) && other.refsWithin(s)
}

func (s *state) refsWithin(other *state) bool {
	for v, t := range s.values {
		if isRef(t) && other.values[v] != t {
			return false
		}
	}
	for addr, c := range s.memory {
		if isRef(c.value) && other.memory[addr] != c {
			return false
		}
	}
	return true
}

// merge keeps in s what also holds in other, and reports whether s changed.
func (s *state) merge(other *state) (changed bool) {
	for addr, c := range s.memory {
		theirs, ok := other.memory[addr]
		if theirs == c {
			continue
		}
		if common := s.settle(c.value); ok && common == other.settle(theirs.value) {
			s.memory[addr] = cell{value: common}
		} else {
			delete(s.memory, addr)
		}
		changed = changed || s.memory[addr] != c
	}
	size := len(s.values) + len(s.facts)
	maps.DeleteFunc(s.values, func(v ssa.Value, t term) bool { return other.values[v] != t })
	maps.DeleteFunc(s.facts, func(t term, holds bool) bool {
		theirs, ok := other.facts[t]
		return !ok || theirs != holds
	})
	return changed || len(s.values)+len(s.facts) < size
}
