package analyzer

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/analysis/passes/buildssa"
	"golang.org/x/tools/go/ssa"
)

// This file has the questions about SSA functions and values that the other files share.

// sourceFuncs returns the package's functions, with the literals in variable
// initializers, which buildssa leaves out.
func sourceFuncs(pkg *buildssa.SSA) []*ssa.Function {
	return append(slices.Clone(pkg.SrcFuncs), withLiterals(pkg.Pkg.Func("init"))...)
}

// withLiterals returns fn and the function literals inside it, at any depth.
func withLiterals(fn *ssa.Function) []*ssa.Function {
	all := []*ssa.Function{fn}
	for _, inner := range fn.AnonFuncs {
		all = append(all, withLiterals(inner)...)
	}
	return all
}

// instructions yields the instructions of type T in funcs.
func instructions[T ssa.Instruction](funcs ...*ssa.Function) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, fn := range funcs {
			for _, block := range fn.Blocks {
				for _, instr := range block.Instrs {
					if t, ok := instr.(T); ok && !yield(t) {
						return
					}
				}
			}
		}
	}
}

// callee returns the declared function or interface method that call names, if
// any, and the arguments with the receiver first.
func callee(call *ssa.CallCommon) (*types.Func, []ssa.Value) {
	if call.IsInvoke() {
		return call.Method.Origin(), append([]ssa.Value{call.Value}, call.Args...)
	}
	if fn := call.StaticCallee(); fn != nil {
		if declared, ok := fn.Object().(*types.Func); ok {
			if methodValue, ok := call.Value.(*ssa.MakeClosure); ok {
				return declared.Origin(), slices.Concat(methodValue.Bindings, call.Args)
			}
			return declared.Origin(), call.Args
		}
	}
	return nil, call.Args
}

// builtinName returns the name of the built-in function called, or "".
func builtinName(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// conversionOperand returns the operand of a conversion that keeps its identity, or nil.
func conversionOperand(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.ChangeInterface:
		return v.X
	case *ssa.ChangeType:
		return v.X
	case *ssa.SliceToArrayPointer:
		return v.X
	case *ssa.TypeAssert:
		if !v.CommaOk {
			return v.X
		}
	case *ssa.Extract:
		if assertion, ok := v.Tuple.(*ssa.TypeAssert); ok && v.Index == 0 {
			return assertion.X
		}
	}
	return nil
}

// withoutConversions strips the conversions that keep a value's identity.
func withoutConversions(v ssa.Value) ssa.Value {
	for conversionOperand(v) != nil {
		v = conversionOperand(v)
	}
	return v
}

// loadedFrom returns the address that v was loaded from, or nil.
func loadedFrom(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// keepsStart reports whether a slice expression has the start and capacity of
// its operand, so that giving back one is giving back the other.
func keepsStart(slice *ssa.Slice) bool {
	return (slice.Low == nil || isZero(slice.Low)) && slice.Max == nil
}

func isZero(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && constantTerm(c) == number(0)
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

// withoutUnsafeCasts strips the conversions of a pointer to and from unsafe.Pointer.
func withoutUnsafeCasts(pointer ssa.Value) ssa.Value {
	for {
		cast, ok := pointer.(*ssa.Convert)
		if !ok {
			return pointer
		}
		pointer = cast.X
	}
}
