package analyzer

import "golang.org/x/tools/go/ssa"

// This file checks what a path leaves behind: its results, the references that it
// stored, and a lease that it did not end.

// checkResults reports a result that refers to what the function gave back.
func (w *walker) checkResults(exit exit) {
	results := exit.ret.Results
	for _, result := range results {
		exit.handOnLease(exit.eval(result))
	}
	if n := len(results); n > 1 && isError(results[n-1].Type()) && exit.isFailure(exit.eval(results[n-1])) {
		return // callers ignore the other results
	}
	for _, result := range results {
		r, ok := exit.refIn(exit.eval(result))
		// A Buffer or Lease is harmless after its Release, but whoever defers
		// that and returns it has not meant to return an empty one.
		if ok && (exit.isGivenBack(r) || exit.released.deferred && r == object) {
			w.findings.returned(exit.ret, r, exit.released)
			return
		}
	}
}

// isFailure reports whether err is an error that is surely not nil.
func (s *state) isFailure(err term) bool {
	if call, ok := err.(*ssa.Call); ok {
		if fn, _ := callee(call.Common()); qualifiedName(fn) == "errors.New" || qualifiedName(fn) == "fmt.Errorf" {
			return true
		}
	}
	_, sentinel := parent(err).(*ssa.Global)
	return sentinel || s.constantIfKnown(err) == nonNilTerm
}

// checkPathEnd checks what a path leaves behind when it returns, or when it loses its
// last reference to the object, in which case ret is nil.
func (w *walker) checkPathEnd(s *state, ret *ssa.Return) {
	if s.openLease != nil {
		w.findings.neverEnded(s.openLease, ret)
	}
	w.checkStores(s)
}

// checkStores reports the references to what has been given back, if the caller can see them.
func (w *walker) checkStores(s *state) {
	for addr, c := range s.memory {
		if c.store == nil || !outlivesCall(addr) {
			continue
		}
		if r, ok := s.refIn(c.value); ok && s.isGivenBack(r) {
			w.findings.stored(c.store, r, s.released)
		}
	}
}

// outlivesCall reports whether the caller can see the memory at addr.
func outlivesCall(addr term) bool {
	switch root(addr).(type) {
	case *ssa.Global, *ssa.Parameter, *ssa.FreeVar:
		return true
	}
	return false
}

// excuseSourceField keeps checkStores from reporting the field or package variable
// that v, which is being given back, was read from. The object normally lives there,
// and the code around it decides whether the old value is read again.
func (s *state) excuseSourceField(v ssa.Value) {
	v = withoutConversions(v)
	if slice, ok := v.(*ssa.Slice); ok {
		v = slice.X
	}
	if from := loadedFrom(v); from != nil {
		if addr := s.eval(from); !isAlloc(addr) && s.memory[addr].value == object {
			s.memory[addr] = cell{value: object}
		}
	}
}

// excuseReleasedField calls excuseSourceField for the argument that a call gives back, if any.
func (w *walker) excuseReleasedField(s *state, call ssa.CallInstruction) {
	if sum, args := w.ofCall(call.Common()); sum.Release != noRelease {
		s.excuseSourceField(args[sum.Released])
	}
}
