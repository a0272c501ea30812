package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file applies a summary's View to the result of a call.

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
		s.forgetStorage() // the object no longer has it, so earlier views are safe after a release
		return
	case storageView:
		if !r.storage && s.released.call != nil {
			return // a Buffer that is used after its Release has new storage
		}
		if fn, _ := callee(call.instr.Common()); qualifiedName(fn) == leaseValue && !isReference(call.instr.Value().Type()) {
			return // the lease's value is returned as a copy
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

// isSliceOfViews reports whether v is the result of a call such as bytes.Split, every
// element of which is a view.
func (w *walker) isSliceOfViews(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return false
	}
	sum, _ := w.ofCall(call.Common())
	return sum.View == wrapperView
}
