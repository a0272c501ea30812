package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The SSA form keeps a variable in memory if its address is taken, a literal
// captures it, or it is a result of a function that defers. This file finds what
// such variables hold.

// isAlloc reports whether v is the address of a local variable, or the result of new.
func isAlloc(v any) bool {
	_, ok := v.(*ssa.Alloc)
	return ok
}

// assignsThrough reports whether a function, or a literal in it, assigns to *pointer.
func assignsThrough(pointer ssa.Value) bool {
	if pointer.Referrers() == nil {
		return false
	}
	return slices.ContainsFunc(*pointer.Referrers(), func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Store:
			return instr.Addr == pointer
		case *ssa.MakeClosure:
			return assignsThrough(instr.Fn.(*ssa.Function).FreeVars[slices.Index(instr.Bindings, pointer)])
		}
		return false
	})
}

// storedIn returns the value that a variable has when load runs: that of the
// last store before it in its block, or of the only store. Otherwise, or if a
// function literal assigns to the variable, it returns nil.
func storedIn(variable *ssa.Alloc, load *ssa.UnOp) ssa.Value {
	// Unless this loop gives up, stores has every assignment to the variable.
	var stores []*ssa.Store
	for _, use := range *variable.Referrers() {
		switch use := use.(type) {
		case *ssa.Store:
			if use.Addr != variable {
				return nil
			}
			stores = append(stores, use)
		case *ssa.FieldAddr:
			if assignsThrough(use) {
				return nil
			}
		case *ssa.MakeClosure:
			if assignsThrough(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, ssa.Value(variable))]) {
				return nil
			}
		case ssa.CallInstruction:
			return nil // the callee may assign to it
		}
	}
	if len(stores) == 1 {
		return stores[0].Val
	}
	instrs := load.Block().Instrs
	for _, instr := range slices.Backward(instrs[:slices.Index(instrs, ssa.Instruction(load))]) {
		if store, ok := instr.(*ssa.Store); ok && store.Addr == variable {
			return store.Val
		}
	}
	return nil
}
