package analyzer

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/analysis/passes/buildssa"
	"golang.org/x/tools/go/ssa"
)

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

// qualifiedName returns "path.Func" or "path.Type.Method", or "" for nil.
func qualifiedName(fn *types.Func) string {
	if fn == nil || fn.Pkg() == nil {
		return ""
	}
	if recv := fn.Signature().Recv(); recv != nil {
		return typeName(pointee(recv.Type())) + "." + fn.Name()
	}
	return fn.Pkg().Path() + "." + fn.Name()
}

// typeName returns "path.Type" for a named type, and otherwise "".
func typeName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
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

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// hasUnderlying reports whether t's underlying type is a T.
func hasUnderlying[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// isReference reports whether copies of a value of type t share memory.
func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Interface:
		return true
	}
	return t == types.Typ[types.UnsafePointer]
}

func isError(t types.Type) bool {
	return types.Identical(t, types.Universe.Lookup("error").Type())
}

// endsIn reports whether a block's last instruction is a T.
func endsIn[T ssa.Instruction](b *ssa.BasicBlock) bool {
	_, ok := b.Instrs[len(b.Instrs)-1].(T)
	return ok
}

// reachableFrom returns the blocks that can run after b.
func reachableFrom(b *ssa.BasicBlock) []*ssa.BasicBlock {
	return reachableAvoiding(b, nil)
}

// reachableAvoiding returns the blocks that can run after b and before avoid.
func reachableAvoiding(b, avoid *ssa.BasicBlock) []*ssa.BasicBlock {
	seen := make([]bool, len(b.Parent().Blocks))
	found := []*ssa.BasicBlock{b}
	for i := 0; i < len(found); i++ {
		for _, next := range found[i].Succs {
			if next != avoid && !seen[next.Index] {
				seen[next.Index] = true
				found = append(found, next)
			}
		}
	}
	return found[1:]
}

// testAtEnd returns the comparison that a block branches on, or nil.
func testAtEnd(b *ssa.BasicBlock) *ssa.BinOp {
	branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If)
	if !ok {
		return nil
	}
	test, _ := branch.Cond.(*ssa.BinOp)
	return test
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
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

// storedIn returns the value that a variable has when load runs: that of the
// last store before it in its block, or of the only store. Otherwise, or if a
// function literal assigns to the variable, it returns nil.
func storedIn(variable *ssa.Alloc, load *ssa.UnOp) ssa.Value {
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

// canFollow reports whether later can run after earlier, in the same function.
func canFollow(later, earlier ssa.Instruction) bool {
	b := earlier.Block()
	return later.Block() == b && slices.Index(b.Instrs, later) > slices.Index(b.Instrs, earlier) ||
		slices.Contains(reachableFrom(b), later.Block())
}
