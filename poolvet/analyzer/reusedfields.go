package analyzer

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A slice in a field of a pooled object may be storage that the next user will
// overwrite, or just a value on its way through. Only the way the package
// treats the field tells them apart. The same goes for a pointer: it may lead to
// a buffer that belongs to the object, or to something that others share.

// reusedField marks a slice or pointer field whose memory serves one user after another.
type reusedField struct{}

func (*reusedField) AFact() {}

// evidence is what a package's code does with one field.
type evidence struct {
	truncated      bool // it is cut to [:0]
	made           bool // it gets new memory with its struct, or if it is a pointer, when it is nil
	replaced       bool // somewhere it gets any other value that is not its old one, grown
	alwaysReplaced bool // and there, on every call
}

// findReusedFields finds and exports the package's reused fields. They are:
//
//   - slices that are cut to [:0], unless some function replaces them on every call;
//   - slices and pointers that are made once and never replaced;
//   - pointers that are Put when their struct is.
func (s *summaries) findReusedFields(funcs []*ssa.Function) map[*types.Var]bool {
	fields := map[*types.Var]evidence{}
	overwritten := map[*types.Var]bool{} // by an assignment to the whole struct

	for slice := range instructions[*ssa.Slice](funcs...) {
		if addr, ok := loadedFrom(slice.X).(*ssa.FieldAddr); ok && isZero(slice.High) && slice.Max == nil {
			fields[fieldOf(addr)] = evidence{truncated: true}
		}
	}
	// Each store can only add to the evidence, so their order does not matter.
	for store := range instructions[*ssa.Store](funcs...) {
		if whole, ok := store.Val.Type().Underlying().(*types.Struct); ok && !isAlloc(store.Addr) {
			for field := range whole.Fields() {
				overwritten[field.Origin()] = true
			}
		}
		addr, ok := store.Addr.(*ssa.FieldAddr)
		if !ok || !hasUnderlying[*types.Slice](store.Val.Type()) && !hasUnderlying[*types.Pointer](store.Val.Type()) {
			continue
		}
		field := fieldOf(addr)
		e := fields[field]
		switch {
		case isAlloc(addr.X) && isMade(store.Val), isAlloc(store.Val) && (isAlloc(addr.X) || followsNilTest(store, field)):
			e.made = true
		case hasUnderlying[*types.Pointer](store.Val.Type()): // n.next = n.next.next is not growth
			e.replaced = true
		case !growsFrom(store.Val, field, map[ssa.Value]bool{}):
			e.replaced = true
			e.alwaysReplaced = e.alwaysReplaced || !isAlloc(addr.X) && store.Block().Index == 0
		}
		fields[field] = e
	}

	reused := s.pointersPutWithStruct(funcs)
	for field, e := range fields {
		if field != nil && (e.truncated && !e.alwaysReplaced || e.made && !e.replaced && !overwritten[field]) {
			reused[field] = true
		}
	}
	for field := range reused {
		if field.Pkg() != s.pass.Pkg {
			delete(reused, field) // only its own package sees all that is done with it
		} else if field.Exported() {
			s.pass.ExportObjectFact(field, new(reusedField))
		}
	}
	return reused
}

// followsNilTest reports whether a store is the body of "if x.field == nil".
func followsNilTest(store *ssa.Store, field *types.Var) bool {
	preds := store.Block().Preds
	if len(preds) != 1 {
		return false
	}
	test := testAtEnd(preds[0])
	if test == nil || test.Op != token.EQL || !isNil(test.Y) || preds[0].Succs[0] != store.Block() {
		return false
	}
	addr, ok := loadedFrom(test.X).(*ssa.FieldAddr)
	return ok && fieldOf(addr) == field
}

// pointersPutWithStruct finds the pointer fields that a function may Put,
// itself or by its callees, as it gives back the struct that has them.
func (s *summaries) pointersPutWithStruct(funcs []*ssa.Function) map[*types.Var]bool {
	fields := map[*types.Var]bool{}
	seen := map[*ssa.Parameter]bool{}
	// Every parameter visited is the struct being given back, or is reached from it.
	var visit func(*ssa.Parameter)
	visit = func(param *ssa.Parameter) {
		if seen[param] {
			return
		}
		seen[param] = true
		for call := range instructions[ssa.CallInstruction](param.Parent()) {
			fn, args := callee(call.Common())
			for i, arg := range args {
				if _, ok := pathFrom(param, arg); !ok {
					continue
				}
				addr, isField := loadedFrom(withoutConversions(arg)).(*ssa.FieldAddr)
				if sum := s.of(fn); isField && sum.Release == put && sum.Released == i && hasUnderlying[*types.Pointer](fieldOf(addr).Type()) {
					fields[fieldOf(addr)] = true
				} else if body := s.bodies[fn]; body != nil {
					visit(body.Params[i])
				}
			}
		}
	}
	for _, fn := range funcs {
		if obj, ok := fn.Object().(*types.Func); ok && s.bodies[obj] != nil && s.of(obj).Release == put {
			visit(fn.Params[s.of(obj).Released])
		}
	}
	return fields
}

// isReusedField reports whether addr is that of a reused field.
func (s *summaries) isReusedField(addr *ssa.FieldAddr) bool {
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
	if !ok || seen[v] || hasUnderlying[*types.Basic](v.Type()) {
		return false
	}
	seen[v] = true
	return slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool {
		return growsFrom(*operand, field, seen)
	})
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

// isReplacedAfter reports whether a function that has loaded a field may go on to
// assign it anything but its old value, grown.
func isReplacedAfter(load *ssa.UnOp) bool {
	addr := withoutUnsafeCasts(load.X).(*ssa.FieldAddr)
	for store := range instructions[*ssa.Store](addr.Parent()) {
		to, ok := store.Addr.(*ssa.FieldAddr)
		if ok && fieldOf(to) == fieldOf(addr) && canFollow(store, load) && !growsFrom(store.Val, fieldOf(addr), map[ssa.Value]bool{}) {
			return true
		}
	}
	return !isAlloc(addr.X) && assignsThrough(addr.X)
}
