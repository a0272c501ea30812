package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// releasesObject reports whether releasing arg releases the object.
func (s *state) releasesObject(arg term, how release) bool {
	if how != putMany {
		return arg == object
	}
	return slices.ContainsFunc(s.cellsReachableFrom(arg), func(addr term) bool {
		return parent(addr) == arg && s.memory[addr].value == object
	}) || arg == object.atLeast(wrapper)
}

// excuseReleasedField calls excuseSourceField for the argument that a call gives back, if any.
func (w *walker) excuseReleasedField(s *state, call ssa.CallInstruction) {
	if sum, args := w.ofCall(call.Common()); sum.Release != noRelease {
		s.excuseSourceField(args[sum.Released])
	}
}

// release executes a call that gives the object back.
func (w *walker) release(s *state, call invocation, sum summary) []*state {
	site := releaseSite{call.instr, sum.Release, w.inDefer}
	if s.released.call != nil {
		if s.isGivenBack(object) {
			w.findings.putTwice(s.released, site)
			return nil
		}
		return []*state{s}
	}
	if s.handoff.instr != nil && sum.Release != discardLease {
		w.findings.handedOff(s.handoff, s.handedRef, site)
		return nil
	}
	after := []*state{s}
	switch sum.Release {
	case putMany:
		batch := call.args[sum.Released]
		s.forgetElements(batch)
		s.forget(func(t term) bool { return t == object.atLeast(wrapper) })
	case releaseBuffer:
		// One state follows the views taken so far, the other the Buffer's next use.
		next := s.clone()
		next.forgetStorage()
		after = append(after, next)
	}
	s.released, s.openLease = site, nil
	return after
}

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

// checkStores reports the references to what is gone that the caller can see.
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
