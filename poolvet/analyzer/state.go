package analyzer

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A state is what holds on a set of paths that treat the object alike.
type state struct {
	objectHistory
	values     map[ssa.Value]term // a missing value stands for itself
	memory     map[term]cell      // by address
	conditions map[term]bool      // the conditions that these paths have tested
	deferred   []invocation       // in order of registration
}

// objectHistory is what has happened to the object. Its zero value follows no object.
type objectHistory struct {
	origin       ssa.Value   // where the object first appeared
	fieldAddress term        // the origin's term, if it is the address of a field
	released     releaseSite // the call that gave it back
	handoff      handoff     // how another goroutine got it, if nothing has waited since
	handedRef    ref         // what it got
	openLease    *ssa.Call   // the Get whose lease this function has yet to end
	fieldPut     fieldPut    // the call that Put one of its fields, if the field still has that value
}

// A releaseSite is a call that gave the object back. The zero value means none has.
type releaseSite struct {
	call     ssa.CallInstruction
	how      release
	deferred bool // by a defer statement, or inside a function that one runs
}

// A cell is what an address is known to hold.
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
	return &state{values: map[ssa.Value]term{}, memory: map[term]cell{}, conditions: map[term]bool{}}
}

// clone returns a copy that shares nothing changeable with s.
func (s *state) clone() *state {
	return &state{s.objectHistory, maps.Clone(s.values), maps.Clone(s.memory), maps.Clone(s.conditions), slices.Clone(s.deferred)}
}

// eval returns the term for v.
func (s *state) eval(v ssa.Value) term {
	if c, ok := v.(*ssa.Const); ok {
		return constantTerm(c)
	}
	if t, ok := s.values[v]; ok {
		return t
	}
	return v
}

// isGivenBack reports whether r refers to memory that has been given back.
func (s *state) isGivenBack(r ref) bool {
	switch s.released.how {
	case put, putMany:
		return true
	case releaseBuffer, releaseLease:
		return r.storage
	}
	return false
}

// refIn returns a reference that t is, or that this function put inside t.
// Of several, it prefers one to the storage, which is given back whenever any is.
func (s *state) refIn(t term) (found ref, ok bool) {
	if r, ok := refOf(t); ok {
		return r, true
	}
	for _, addr := range s.cellsReachableFrom(t) {
		c := s.memory[addr]
		if r, isRef := refOf(c.value); isRef && c.store != nil {
			found, ok = ref{holder, r.storage || found.storage}, true
		}
	}
	return found, ok
}

// cellsReachableFrom returns the addresses of the known cells that t leads to.
func (s *state) cellsReachableFrom(t term) []term {
	var found []term
	// found has each cell once, and todo the values whose cells are yet to be added,
	// so a cycle in memory ends the search.
	for todo := []term{t}; len(todo) > 0; todo = todo[1:] {
		for addr, c := range s.memory {
			if isReachedFrom(addr, todo[0]) && !slices.Contains(found, addr) {
				found = append(found, addr)
				todo = append(todo, c.value)
			}
		}
	}
	return found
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
	return s.fieldAddress != nil || s.hasOpenBatch() || slices.ContainsFunc(s.deferred, func(call invocation) bool {
		return slices.ContainsFunc(call.args, isRef)
	})
}
