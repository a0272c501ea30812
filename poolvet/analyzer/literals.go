package analyzer

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A function literal runs in the state of the function around it,
// so the flags and named results that it tests are known.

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

// canRunLiteral reports whether body is a literal that is neither running already nor too deep.
func (w *walker) canRunLiteral(body *ssa.Function) bool {
	return body != nil && len(w.stack) <= maxDepth && !slices.Contains(w.stack, body)
}
