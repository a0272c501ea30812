package analyzer

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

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
func (w *walker) call(s *state, call invocation) []*state {
	if name := builtinName(call.instr.Common()); name != "" {
		return w.callBuiltin(s, call, name)
	}
	if body := literalOf(call.fn); w.canEnter(body) {
		return w.enter(s, call, body)
	}
	fn, args := callee(call.instr.Common())
	sum := w.of(fn)
	if abandonsPath(fn) {
		return nil
	}
	if waits(call.instr.Common()) {
		s.handoff = handoff{}
	}
	if name := qualifiedName(fn); (name == leaseValue || name == leaseDetach) && call.args[0] == object && s.released.call != nil {
		w.findings.usedAfter(call.instr, object, s.released) // these two panic on a lease that has ended
		return nil
	}
	if sum.Release != noRelease && s.isGivenBack(call.args[sum.Released], sum.Release) {
		w.noteHome(s, call.instr)
		for i, arg := range call.args {
			if i != sum.Released {
				s.expose(arg)
			}
		}
		return w.release(s, call, sum)
	}
	if startsGoroutine(fn) {
		return either(w.handOff(s, handoff{call.instr, started}, call.args...), []*state{s}, nil)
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
		s.exposeGlobals(w.bodies[fn])
	}
	if storesInReceiver(fn) {
		s.store(element{of: call.args[0]}, call.args[len(args)-1], call.instr)
		return []*state{s}
	}
	if isGetter(fn) && len(args) == 1 && call.args[0] != noError {
		s.setCallResult(call, 0, measure{call.args[0], fn.Name()})
	}
	w.checkCallbacks(s, call)
	s.expose(call.fn)
	for _, arg := range call.args {
		s.expose(arg)
	}
	s.setView(call, sum)
	if sum.Leases {
		return s.takeLease(call)
	}
	return []*state{s}
}

// fill executes a GetMany, whose argument number i gets new elements.
func (w *walker) fill(s *state, call invocation, i int) []*state {
	_, args := callee(call.instr.Common())
	batch := args[i]
	if r, _ := refOf(call.args[i]); r.shape < wrapper && !w.checkUse(s, call.instr, call.args[i]) {
		return nil // the slice itself came from a pool
	}
	// Which elements a subslice covers is unknown, so forget those of the whole.
	for {
		t := s.eval(batch)
		s.removeElements(t)
		if r, ok := t.(ref); ok && r.shape >= wrapper {
			s.forget(func(other term) bool { return other == t })
		}
		slice, ok := batch.(*ssa.Slice)
		if !ok {
			break
		}
		batch = slice.X
	}
	if hasLeases(args[i].Type()) {
		return w.takeLeaseBatch(s, call, call.args[i])
	}
	return []*state{s}
}

// checkArguments reports an argument that is gone, and returns whether all is well.
func (w *walker) checkArguments(s *state, call invocation, fn *types.Func, args []ssa.Value) bool {
	for i, arg := range call.args {
		if r, ok := arg.(ref); ok && r.shape >= wrapper && i == 0 && fn != nil && (fn.Name() == "Reset" || fn.Name() == "Close") {
			s.forget(func(t term) bool { return t == r }) // the wrapper lets go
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

// setView records a result that shares memory with an argument.
func (s *state) setView(call invocation, sum summary) {
	if sum.View == noView || call.instr.Value() == nil {
		return
	}
	r, ok := refOf(call.args[sum.Viewed])
	if !ok {
		return
	}
	switch sum.View {
	case partView:
		r = r.as(part)
	case wrapperView:
		r = r.as(wrapper)
	case holderView:
		r = r.as(holder)
	case removedContents:
		s.forgetContents() // earlier views now belong to the caller too
		return
	case contentsView:
		if !r.contents && s.released.call != nil {
			return // a Buffer that is used after its Release has new contents
		}
		if fn, _ := callee(call.instr.Common()); qualifiedName(fn) == leaseValue && !isReference(call.instr.Value().Type()) {
			return // a copy
		}
		if r.shape < wrapper {
			r = either(r.contents, r.as(part), contents)
		}
	}
	if replacesElements(call.instr.Value()) && r.shape == wrapper {
		return
	}
	s.setCallResult(call, 0, r)
	if sum.SecondToo {
		s.setCallResult(call, 1, r)
	}
}

// replacesElements reports whether the function assigns to an element of slice.
func replacesElements(slice ssa.Value) bool {
	return slices.ContainsFunc(*slice.Referrers(), func(instr ssa.Instruction) bool {
		addr, ok := instr.(*ssa.IndexAddr)
		return ok && assignsThrough(addr)
	})
}

func (w *walker) callBuiltin(s *state, call invocation, name string) []*state {
	args := call.instr.Common().Args
	if name == "cap" || name == "len" {
		s.setCallResult(call, 0, measure{call.args[0], name})
		return []*state{s}
	}
	for i, arg := range call.args {
		if r, _ := refOf(arg); r.shape >= wrapper || name == "delete" && i == 1 {
			continue // moved about or compared, not read
		}
		if !w.checkUse(s, call.instr, arg) {
			return nil
		}
	}
	switch name {
	case "append":
		r, ok := refOf(call.args[0])
		if added, holds := s.reaches(call.args[1]); !ok && holds && added.shape >= wrapper {
			// An element added is a reference. Bytes or values copied out of the object are not.
			r, ok = added, true
			if c, only := s.memory[element{call.args[1], number(0)}].value.(ref); only && c.shape < holder {
				r.shape = wrapper
			}
		}
		s.handOnLease(call.args[1])
		if isVariadicList(args[1]) {
			s.expose(call.args[1])
		}
		if ok {
			s.setCallResult(call, 0, r)
		}
	case "delete", "clear":
		s.removeElements(call.args[0])
	case "String", "Slice", "SliceData", "StringData", "Add": // of package unsafe
		if r, ok := refOf(call.args[0]); ok {
			s.setCallResult(call, 0, r.as(part))
		}
	}
	return []*state{s}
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
