package analyzer

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// This file decides which loads yield the object's storage, and which stores
// replace it.

// isStorageAddress reports whether addr, the term for v, is where the object
// keeps its storage: it is a pooled *[]T, or one of the object's reused fields.
func (w *walker) isStorageAddress(addr term, v ssa.Value) bool {
	if addr == object {
		return hasUnderlying[*types.Slice](pointee(v.Type()))
	}
	field, ok := v.(*ssa.FieldAddr)
	if r, inside := refOf(addr); !ok || !inside || r.distance >= wrapper || !w.isReusedField(field) {
		return false
	}
	// A pointer that this function may Put by itself is followed as an object of its own.
	t := pointee(v.Type())
	return !hasUnderlying[*types.Pointer](t) || !w.isPooled(t)
}

// isInsideObject reports whether addr points at the object or into it, and not into its storage.
func isInsideObject(addr term) bool {
	r, ok := refOf(addr)
	return ok && r.atLeast(part) == object.atLeast(part)
}

// markAsStorage makes v, which has just been stored in the object, its storage.
// So are the slices that v was cut from, as long as they start at the same byte.
func (s *state) markAsStorage(v ssa.Value) {
	for !isNil(v) {
		s.values[v] = storage
		slice, ok := v.(*ssa.Slice)
		if !ok || !keepsStart(slice) || !hasUnderlying[*types.Slice](slice.X.Type()) {
			return
		}
		v = slice.X
	}
}
