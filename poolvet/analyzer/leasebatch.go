package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Bounded.GetMany fills a slice with leases. The walk cannot count them, so it
// asks less than of a single lease: every path on which the call succeeded must
// end or hand on some lease, or come to a loop that does. The use of an element
// after its own Release is found as for any lease.

// takeLeaseBatch returns s, which knows nothing of how a GetMany went, and a
// fork in which it succeeded and the function must end the leases.
func (w *walker) takeLeaseBatch(s *state, call invocation, batch term) []*state {
	get := call.instr.Value()
	if get != nil && s.openLease == get {
		w.findings.neverEnded(get, nil) // a loop has come round, and overwrites them
		return nil
	}
	// A slice that others can see, or that a deferred call has, is theirs to empty.
	made, _ := batch.(ssa.Value)
	if get == nil || s.origin != nil || !isAlloc(made) && !isMade(made) || w.sharesLeasesBefore(get) {
		return []*state{s}
	}
	fork := s.clone()
	fork.origin, fork.openLease = get, get
	fork.values[get] = leaseSuccess
	return []*state{s, fork}
}

// hasOpenBatch reports whether the function has yet to end the leases of a GetMany.
func (s *state) hasOpenBatch() bool { return s.openLease != nil && isBatchGet(s.openLease) }

// isBatchGet tells GetMany, which returns only an error, from the other Gets.
func isBatchGet(get *ssa.Call) bool { return isError(get.Type()) }

// sharesLeasesBefore reports whether a slice of leases may have been handed on
// by the time that get fills it.
func (w *walker) sharesLeasesBefore(get *ssa.Call) bool {
	for instr := range instructions[ssa.Instruction](get.Parent()) {
		if _, isCall := instr.(*ssa.Call); !isCall && w.endsOrHandsOnLeases(instr) && canFollow(get, instr) {
			return true
		}
	}
	return false
}

// endsOrHandsOnLeases reports whether an instruction does more with a lease, or
// a slice of them, than to fill it, keep it in a variable or take its value.
func (w *walker) endsOrHandsOnLeases(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		fn, _ := callee(instr.Common())
		if name := builtinName(instr.Common()); name == "len" || name == "cap" || qualifiedName(fn) == leaseValue || w.of(fn).Fills != 0 {
			return false
		}
	case *ssa.Store:
		if isAlloc(instr.Addr) {
			return false
		}
	case *ssa.Return, *ssa.Send, *ssa.Select, *ssa.MapUpdate, *ssa.MakeClosure, *ssa.MakeInterface:
	default:
		return false
	}
	return slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		return *operand != nil && hasLeases((*operand).Type())
	})
}

// loopEndsLeases reports whether head starts a loop that ends or hands on leases
// and does not repeat get. The path that skips such a loop has no lease to end.
func (w *walker) loopEndsLeases(head *ssa.BasicBlock, get *ssa.Call) bool {
	return slices.ContainsFunc(reachableAvoiding(head, get.Block()), func(b *ssa.BasicBlock) bool {
		return head.Dominates(b) && slices.ContainsFunc(b.Instrs, w.endsOrHandsOnLeases) &&
			slices.Contains(reachableAvoiding(b, get.Block()), head)
	})
}

// hasLeases reports whether t is Lease, or a slice, array or pointer that leads to it.
func hasLeases(t types.Type) bool {
	for range 3 { // enough for *[]Lease, and an end to a recursive type
		if typeName(t) == leaseType {
			return true
		}
		container, ok := t.Underlying().(interface{ Elem() types.Type })
		if !ok {
			break
		}
		t = container.Elem()
	}
	return false
}
