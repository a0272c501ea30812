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
	if body := literalOf(call.fn); w.canRunLiteral(body) {
		return w.runLiteral(s, call, body)
	}
	fn, args := callee(call.instr.Common())
	sum := w.of(fn)
	if endsProgramOrTest(fn) {
		return nil
	}
	if looksLikeWait(call.instr.Common()) {
		s.handoff = handoff{}
	}
	if name := qualifiedName(fn); (name == leaseValue || name == leaseDetach) && call.args[0] == object && s.released.call != nil {
		w.findings.usedAfter(call.instr, object, s.released) // these two panic on a lease that has ended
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

// fill executes a GetMany, whose argument number i gets new elements.
func (w *walker) fill(s *state, call invocation, i int) []*state {
	_, args := callee(call.instr.Common())
	batch := args[i]
	if r, _ := refOf(call.args[i]); r.distance < wrapper && !w.checkUse(s, call.instr, call.args[i]) {
		return nil // the slice itself came from a pool
	}
	// Which elements a subslice covers is unknown, so forget those of the whole.
	for {
		t := s.eval(batch)
		s.forgetElements(t)
		if r, ok := t.(ref); ok && r.distance >= wrapper {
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
		if r, ok := arg.(ref); ok && r.distance >= wrapper && i == 0 && fn != nil && (fn.Name() == "Reset" || fn.Name() == "Close") {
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
		r = r.atLeast(part)
	case wrapperView:
		r = r.atLeast(wrapper)
	case holderView:
		r = r.atLeast(holder)
	case removedStorage:
		s.forgetStorage() // earlier views now belong to the caller too
		return
	case storageView:
		if !r.storage && s.released.call != nil {
			return // a Buffer that is used after its Release has new storage
		}
		if fn, _ := callee(call.instr.Common()); qualifiedName(fn) == leaseValue && !isReference(call.instr.Value().Type()) {
			return // a copy
		}
		if r.distance < wrapper {
			r = ifElse(r.storage, r.atLeast(part), storage)
		}
	}
	if replacesElements(call.instr.Value()) && r.distance == wrapper {
		return
	}
	s.setCallResult(call, 0, r)
	if sum.SecondIsView {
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
		s.setCallResult(call, 0, getterResult{call.args[0], name})
		return []*state{s}
	}
	for i, arg := range call.args {
		if r, _ := refOf(arg); r.distance >= wrapper || name == "delete" && i == 1 {
			continue // moved about or compared, not read
		}
		if !w.checkUse(s, call.instr, arg) {
			return nil
		}
	}
	switch name {
	case "append":
		r, ok := refOf(call.args[0])
		if added, holds := s.refIn(call.args[1]); !ok && holds && added.distance >= wrapper {
			// An element added is a reference. Bytes or values copied out of the object are not.
			r, ok = added, true
			if c, only := s.memory[element{call.args[1], number(0)}].value.(ref); only && c.distance < holder {
				r.distance = wrapper
			}
		}
		s.handOnLease(call.args[1])
		if isVariadicList(args[1]) {
			s.forgetChangeableThrough(call.args[1])
		}
		if ok {
			s.setCallResult(call, 0, r)
		}
	case "delete", "clear":
		s.forgetElements(call.args[0])
	case "String", "Slice", "SliceData", "StringData", "Add": // of package unsafe
		if r, ok := refOf(call.args[0]); ok {
			s.setCallResult(call, 0, r.atLeast(part))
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
