package analyzer

import "go/types"

// This file has the questions about Go types that the other files share.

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

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}
