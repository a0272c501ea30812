package analyzer

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Function literals and deferred calls run in the state of the function around
// them, so the flags and named results that they test are known.

// literalOf returns the function literal that t is, if it is one.
func literalOf(t term) *ssa.Function {
	if closure, ok := t.(*ssa.MakeClosure); ok {
		t = closure.Fn
	}
	if fn, ok := t.(*ssa.Function); ok && fn.Parent() != nil {
		return fn
	}
	return nil
}

// runLiteral executes a function literal in its caller's state.
func (w *walker) runLiteral(s *state, call invocation, body *ssa.Function) (after []*state) {
	s.forgetResultsOf(func(b *ssa.BasicBlock) bool { return b.Parent() == body })
	for i, param := range body.Params {
		s.values[param] = call.args[i]
	}
	for i, variable := range body.FreeVars {
		s.values[variable] = s.load(field{call.fn, i})
	}
	for _, exit := range w.run(body, []*state{s}) {
		for i, result := range exit.ret.Results {
			exit.setCallResult(call, i, exit.constantIfKnown(exit.eval(result)))
		}
		maps.DeleteFunc(exit.values, func(v ssa.Value, _ term) bool { return v.Parent() == body })
		addOrMerge(&after, exit.state)
	}
	return after
}

// checkCallbacks looks for uses in the literals that are passed to a call after
// the release. The callee may never run them, so their effects are dropped.
func (w *walker) checkCallbacks(s *state, call invocation) {
	for _, arg := range call.args {
		if body := literalOf(arg); s.released.call != nil && w.canRunLiteral(body) {
			callback := invocation{instr: call.instr, fn: arg}
			for _, param := range body.Params {
				callback.args = append(callback.args, param)
			}
			w.runLiteral(s.clone(), callback, body)
		}
	}
}

func (w *walker) canRunLiteral(body *ssa.Function) bool {
	return body != nil && len(w.stack) <= maxDepth && !slices.Contains(w.stack, body)
}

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
