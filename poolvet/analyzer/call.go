package analyzer

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// This file executes calls. A function literal is run. Any other callee is known
// only by its summary, and may change whatever its arguments lead to.

// invocation evaluates the operands of a call.
func (s *state) invocation(instr ssa.CallInstruction) invocation {
	call := invocation{instr: instr}
	fn, args := callee(instr.Common())
	if fn == nil {
		call.fn = s.eval(instr.Common().Value)
	}
	for _, arg := range args {
		call.args = append(call.args, s.eval(arg))
	}
	return call
}

// setCallResult records a result of call, unless it was deferred.
func (s *state) setCallResult(call invocation, i int, t term) {
	if v := call.instr.Value(); v != nil {
		s.setResult(v, i, t)
	}
}

// call executes a call, direct or deferred.
//
// The order matters. A release comes before the check of the arguments, so that a
// second Put is reported as one and not as a use. The results are set last, so
// that forgetting what the callee may change does not drop them.
func (w *walker) call(s *state, call invocation) []*state {
	if name := builtinName(call.instr.Common()); name != "" {
		return w.callBuiltin(s, call, name)
	}
	if body := literalOf(call.fn); w.canRunLiteral(body) {
		return w.runLiteral(s, call, body)
	}
	fn, args := callee(call.instr.Common())
	sum, _ := w.ofCall(call.instr.Common())
	if endsProgramOrTest(fn) {
		return nil
	}
	if looksLikeWait(call.instr.Common()) {
		s.handoff = handoff{}
	}
	if name := qualifiedName(fn); (name == leaseValue || name == leaseDetach) && call.args[0] == object && s.released.call != nil {
		w.findings.usedAfter(call.instr, object, s.released) // Value and Detach panic on a lease that has ended
		return nil
	}
	if sum.Release != noRelease && s.releasesObject(call.args[sum.Released], sum.Release) {
		w.excuseReleasedField(s, call.instr)
		for i, arg := range call.args {
			if i != sum.Released {
				s.forgetChangeableThrough(arg)
			}
		}
		return w.release(s, call, sum)
	}
	if startsGoroutine(fn) {
		return ifElse(w.handOff(s, handoff{call.instr, handedToGoroutine}, call.args...), []*state{s}, nil)
	}
	if sum.Fills != 0 {
		return w.fill(s, call, sum.Fills)
	}
	if !w.checkArguments(s, call, fn, args) {
		return nil
	}

	if !w.checkFieldPut(s, call, sum) {
		return nil
	}
	s.passLease(call, fn)
	if fn == nil || fn.Pkg() == w.pass.Pkg {
		s.forgetGlobalsUsedBy(w.bodies[fn])
	}
	if storesInReceiver(fn) {
		s.store(element{of: call.args[0]}, call.args[len(args)-1], call.instr)
		return []*state{s}
	}
	if isGetter(fn) && len(args) == 1 && call.args[0] != leaseSuccess {
		s.setCallResult(call, 0, getterResult{call.args[0], fn.Name()})
	}
	w.checkCallbacks(s, call)
	s.forgetChangeableThrough(call.fn)
	for _, arg := range call.args {
		s.forgetChangeableThrough(arg)
	}
	s.setView(call, sum)
	if sum.Leases {
		return s.takeLease(call)
	}
	return []*state{s}
}

// checkArguments reports an argument that has been given back, and returns whether the path goes on.
func (w *walker) checkArguments(s *state, call invocation, fn *types.Func, args []ssa.Value) bool {
	// Passing a reference counts as using it, and so does passing it among variadic
	// arguments, unless a format prints only its address.
	for i, arg := range call.args {
		if r, ok := arg.(ref); ok && r.distance >= wrapper && i == 0 && fn != nil && (fn.Name() == "Reset" || fn.Name() == "Close") {
			s.forget(func(t term) bool { return t == r }) // after Reset or Close, a wrapper no longer uses the object
			continue
		}
		if !w.checkUse(s, call.instr, arg) {
			return false
		}
		if !isVariadicList(args[i]) || printsAddress(args) {
			continue
		}
		for addr, c := range s.memory {
			if parent(addr) == arg && !w.checkUse(s, call.instr, c.value) {
				return false
			}
		}
	}
	return true
}

// isVariadicList reports whether v is the slice that gathers variadic arguments.
func isVariadicList(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	return ok && isAlloc(slice.X) && slice.X.(*ssa.Alloc).Comment == "varargs"
}

// printsAddress reports whether an argument is a format with the verb %p.
func printsAddress(args []ssa.Value) bool {
	return slices.ContainsFunc(args, func(arg ssa.Value) bool {
		c, ok := arg.(*ssa.Const)
		return ok && c.Value != nil && strings.Contains(c.Value.ExactString(), "%p")
	})
}
