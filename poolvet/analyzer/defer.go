package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A deferred call has its operands evaluated at the defer statement, and runs in
// the state at the return.

// deferCall executes a defer statement.
func (w *walker) deferCall(s *state, instr *ssa.Defer) {
	call := s.invocation(instr)
	w.excuseReleasedField(s, instr)
	if instr.DeferStack != nil { // in the body of a range over a function: it runs much later
		s.handOnLease(append(call.args, call.fn)...)
		return
	}
	// A loop may defer a call any number of times. Twice is enough to show a
	// second Put, and once for a call that does not take the object.
	earlier := 0
	for _, other := range s.deferred {
		if other.equal(call) {
			earlier++
		}
	}
	if earlier < ifElse(slices.Contains(call.args, term(object)), 2, 1) {
		s.deferred = append(s.deferred, call)
	}
}

// runDeferred executes the calls that fn has deferred, last first.
func (w *walker) runDeferred(s *state, fn *ssa.Function) (after []*state) {
	last := len(s.deferred) - 1
	if last < 0 || s.deferred[last].instr.Parent() != fn {
		return []*state{s}
	}
	call := s.deferred[last]
	s.deferred = s.deferred[:last]
	defer func(outer bool) { w.inDefer = outer }(w.inDefer)
	w.inDefer = true
	for _, s := range w.call(s, call) {
		after = append(after, w.runDeferred(s, fn)...)
	}
	return after
}
