package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Lease, unlike other objects, must be given back. The walk holds the function to
// that from a Get that succeeded until the lease is ended or handed on: returned,
// stored, sent or passed to a call, after which others may end it.

// takeLease returns s, which knows nothing of how a Get went, and a fork in
// which it succeeded and the function must end the lease.
func (s *state) takeLease(call invocation) []*state {
	get := call.instr.Value()
	if get == nil || s.origin != nil {
		return []*state{s}
	}
	fork := s.clone()
	fork.origin, fork.openLease = get, get
	fork.values[get] = object // so that the state holds the lease even if it is assigned to _
	fork.setResult(get, 0, object)
	fork.setResult(get, 1, leaseSuccess)
	return []*state{s, fork}
}

// followsLease reports whether the object is a Lease.
func (s *state) followsLease() bool {
	t := s.origin.Type()
	if results, ok := t.(*types.Tuple); ok {
		t = results.At(0).Type()
	}
	return typeName(t) == leaseType
}

// usesLeaseWithoutEnding reports whether a term is a function literal that takes the
// value of a lease and ends none.
func (w *walker) usesLeaseWithoutEnding(terms []term) bool {
	borrows := false
	for _, t := range terms {
		if body := literalOf(t); body != nil {
			for call := range instructions[ssa.CallInstruction](withLiterals(body)...) {
				fn, _ := callee(call.Common())
				if how := w.of(fn).Release; how == releaseLease || how == discardLease {
					return false
				}
				borrows = borrows || qualifiedName(fn) == leaseValue
			}
		}
	}
	return borrows
}

// handOnLease leaves the end of the lease to others if a term leads to it.
func (s *state) handOnLease(terms ...term) {
	if s.openLease == nil {
		return
	}
	isLease := func(t term) bool {
		r, ok := refOf(t)
		return ok && !r.storage
	}
	for _, t := range terms {
		if isLease(t) || slices.ContainsFunc(s.cellsReachableFrom(t), func(addr term) bool { return isLease(s.memory[addr].value) }) {
			s.openLease = nil
		}
	}
}

// passLease executes what a call means for a lease that is still open.
func (s *state) passLease(call invocation, fn *types.Func) {
	name := qualifiedName(fn)
	if name != leaseValue {
		s.handOnLease(call.fn)
		s.handOnLease(call.args...)
	}
	if !slices.Contains(call.args, term(leaseSuccess)) {
		return
	}
	if hasPrefix(name, "errors.Is", "errors.As") {
		s.setCallResult(call, call.instr.Common().Signature().Results().Len()-1, falseTerm)
	} else if v := call.instr.Value(); v != nil && len(*v.Referrers()) > 0 {
		s.openLease = nil // the result may be how the function learns that Get failed
	}
}
