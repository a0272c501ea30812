package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// A slice in a field of a pooled object may be storage that the next user will
// overwrite, or just a value on its way through. Only the way the package
// treats the field tells them apart.

// reusedField marks a slice field whose array serves one user after another.
type reusedField struct{}

func (*reusedField) AFact() {}

// reusedFields finds the slice fields that are either truncated to [:0], or
// made once with their struct, and that no function makes a point of replacing.
func reusedFields(pass *analysis.Pass, funcs []*ssa.Function) map[*types.Var]bool {
	type evidence struct{ truncated, made, replaced, alwaysReplaced bool }
	fields := map[*types.Var]evidence{}
	overwritten := map[*types.Var]bool{} // by an assignment to the whole struct

	for slice := range instructions[*ssa.Slice](funcs...) {
		if addr, ok := loadedFrom(slice.X).(*ssa.FieldAddr); ok && isZero(slice.High) && slice.Max == nil {
			fields[fieldOf(addr)] = evidence{truncated: true}
		}
	}
	for store := range instructions[*ssa.Store](funcs...) {
		if whole, ok := store.Val.Type().Underlying().(*types.Struct); ok && !isAlloc(store.Addr) {
			for field := range whole.Fields() {
				overwritten[field.Origin()] = true
			}
		}
		addr, ok := store.Addr.(*ssa.FieldAddr)
		if !ok || !is[*types.Slice](store.Val.Type()) {
			continue
		}
		field := fieldOf(addr)
		e := fields[field]
		switch {
		case isAlloc(addr.X) && isMade(store.Val):
			e.made = true
		case !growsFrom(store.Val, field, map[ssa.Value]bool{}):
			e.replaced = true
			e.alwaysReplaced = e.alwaysReplaced || !isAlloc(addr.X) && store.Block().Index == 0
		}
		fields[field] = e
	}

	reused := map[*types.Var]bool{}
	for field, e := range fields {
		if field == nil || field.Pkg() != pass.Pkg {
			continue
		}
		if e.truncated && !e.alwaysReplaced || e.made && !e.replaced && !overwritten[field] {
			reused[field] = true
			if field.Exported() {
				pass.ExportObjectFact(field, new(reusedField))
			}
		}
	}
	return reused
}

// holdsContents reports whether addr is that of a reused field.
func (s *summaries) holdsContents(addr *ssa.FieldAddr) bool {
	field := fieldOf(addr)
	return field != nil && (s.reused[field] || s.pass.ImportObjectFact(field, new(reusedField)))
}

// fieldOf returns the field that addr selects, or nil behind a type parameter.
func fieldOf(addr *ssa.FieldAddr) *types.Var {
	if fields, ok := pointee(addr.X.Type()).Underlying().(*types.Struct); ok {
		return fields.Field(addr.Field).Origin()
	}
	return nil
}

// growsFrom reports whether v may be computed from the field's old value.
func growsFrom(v ssa.Value, field *types.Var, seen map[ssa.Value]bool) bool {
	if addr, ok := v.(*ssa.FieldAddr); ok {
		return fieldOf(addr) == field
	}
	instr, ok := v.(ssa.Instruction)
	if !ok || seen[v] || is[*types.Basic](v.Type()) {
		return false
	}
	seen[v] = true
	return slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		return growsFrom(*operand, field, seen)
	})
}

// assignsField reports whether the function around addr assigns to that field
// anything but its old value, grown.
func assignsField(addr *ssa.FieldAddr) bool {
	for store := range instructions[*ssa.Store](addr.Parent()) {
		to, ok := store.Addr.(*ssa.FieldAddr)
		if ok && fieldOf(to) == fieldOf(addr) && !growsFrom(store.Val, fieldOf(addr), map[ssa.Value]bool{}) {
			return true
		}
	}
	return assignsThrough(addr.X)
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

func isAlloc(v any) bool {
	_, ok := v.(*ssa.Alloc)
	return ok
}

// isMade reports whether v is the result of make, which for a constant size is
// a slice of a new array.
func isMade(v ssa.Value) bool {
	if slice, ok := v.(*ssa.Slice); ok {
		return isAlloc(slice.X)
	}
	_, ok := v.(*ssa.MakeSlice)
	return ok
}
