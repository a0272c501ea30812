package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file chooses the values that the walk takes for the object. It goes by
// type and not by origin, since an object may come from a parameter or a field as
// well as from a Get.

// findPooledTypes lists the types that an object may have on its way to a release.
func (w *walker) findPooledTypes(fn *ssa.Function) {
	add := func(t types.Type) {
		if !w.isPooled(t) && (isReference(t) || typeName(t) == leaseType) {
			w.pooled = append(w.pooled, t)
		}
	}
	funcs := withLiterals(fn)
	// First the types that the calls themselves give back or lease.
	for call := range instructions[ssa.CallInstruction](funcs...) {
		sum, args := w.ofCall(call.Common())
		if sum.PutsField != "" {
			add(args[sum.FieldOf].Type())
		}
		switch {
		case sum.Fills != 0 && hasLeases(args[sum.Fills].Type()):
			if slice, ok := args[sum.Fills].Type().Underlying().(*types.Slice); ok {
				add(slice.Elem())
			}
		case sum.Leases:
			add(call.Common().Signature().Results().At(0).Type())
		case sum.Release == putMany:
			if slice, ok := args[sum.Released].Type().Underlying().(*types.Slice); ok {
				add(slice.Elem())
			}
		case sum.Release != noRelease:
			add(args[sum.Released].Type())
			add(withoutConversions(args[sum.Released]).Type())
		}
	}
	if len(w.pooled) == 0 {
		return
	}
	// Then the types that are converted to those, such as the any that sync.Pool.Get returns.
	for instr := range instructions[ssa.Instruction](funcs...) {
		if v, ok := instr.(ssa.Value); ok && conversionOperand(v) != nil && w.isPooled(v.Type()) {
			add(conversionOperand(v).Type())
			add(withoutConversions(v).Type())
		}
	}
}

func (w *walker) isPooled(t types.Type) bool {
	return slices.ContainsFunc(w.pooled, func(pooled types.Type) bool { return types.Identical(t, pooled) })
}

// forkToFollow returns a fork of s that takes v for the object, if v is a new value
// that might be given back.
func (w *walker) forkToFollow(s *state, v ssa.Value) []*state {
	if s.origin != nil || conversionOperand(v) != nil || !w.isPooled(v.Type()) {
		return nil
	}
	// A value whose term names an earlier value is followed from there, if at all.
	t := s.eval(v)
	_, isLoad := t.(loaded)
	_, isField := v.(*ssa.FieldAddr)
	if isNull, _ := s.truthOf(equal{t, nilTerm}); isNull || t != v && !isLoad && !isField {
		return nil
	}
	fork := s.clone()
	fork.origin, fork.values[v] = v, object
	if isLoad {
		fork.memory[parent(t)] = cell{value: object}
	} else if isField {
		fork.fieldAddress = t
	}
	return []*state{fork}
}
