package analyzer

import (
	"go/types"
	"maps"

	"golang.org/x/tools/go/ssa"
)

func (s *state) load(addr term) term {
	if c, ok := s.memory[addr]; ok {
		return c.value
	}
	return loaded{addr}
}

// dereference returns the term for a load.
func (w *walker) dereference(s *state, load *ssa.UnOp) term {
	addr := s.eval(load.X)
	if w.isStorageAddress(addr, load.X) {
		return storage
	}
	if elem, ok := load.X.(*ssa.IndexAddr); ok {
		if r, ok := s.eval(elem.X).(ref); ok && r.distance == wrapper && w.isSliceOfViews(elem.X) {
			return ref{part, r.storage}
		}
	}
	t := s.load(addr)
	if _, unknown := t.(loaded); unknown && (hasUnderlying[*types.Struct](load.Type()) || hasUnderlying[*types.Array](load.Type())) && !isRef(addr) {
		if r, ok := s.refIn(addr); ok {
			return r
		}
	}
	return t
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

func isInsideObject(addr term) bool {
	r, ok := refOf(addr)
	return ok && r.atLeast(part) == object.atLeast(part)
}

// assign executes a store instruction.
func (w *walker) assign(s *state, store *ssa.Store) {
	addr, value := s.eval(store.Addr), s.eval(store.Val)
	if s.fieldPut.field != "" && (isRef(root(addr)) || isReachedFrom(s.fieldAddress, addr)) && !hasUnderlying[*types.Basic](store.Val.Type()) {
		s.fieldPut = fieldPut{} // this may be the field's new value
	}
	switch {
	case w.isStorageAddress(addr, store.Addr):
		if !isRef(value) {
			s.forgetStorage()
			s.markAsStorage(store.Val)
		}
	case isInsideObject(addr) && hasUnderlying[*types.Struct](store.Val.Type()):
		s.forgetStorage() // *buf = bytes.Buffer{}
		s.forgetMemoryAt(addr)
	default:
		s.store(addr, value, store)
	}
}

// markAsStorage makes the slice v the object's storage.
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

func (s *state) store(addr, value term, by ssa.Instruction) {
	if value == (loaded{addr}) {
		return
	}
	if !isAlloc(addr) {
		s.handOnLease(value)
	}
	_, refers := s.refIn(value)
	if elem, ok := addr.(element); ok && value == nilTerm {
		s.forgetElements(elem.of)
	}
	if r, ok := refOf(addr); ok && r.distance >= wrapper && !refers {
		s.forget(func(t term) bool { return t == r }) // this may replace the reference inside
	}
	for outer := parent(addr); outer != nil; outer = parent(outer) {
		if r, ok := s.memory[outer].value.(ref); ok && r.distance == holder {
			delete(s.memory, outer) // likewise
		}
	}
	s.forgetMemoryAt(addr)
	if !containsTerm(value, func(t term) bool { return t == loaded{addr} }) {
		s.memory[addr] = cell{value, ifElse(refers || isAlloc(root(value)), by, nil)}
	}
}

// forgetElements forgets what a map or slice holds, since the element that is
// being removed may be any of them.
func (s *state) forgetElements(of term) {
	maps.DeleteFunc(s.memory, func(addr term, _ cell) bool { return addr != of && isReachedFrom(addr, of) })
}

// forgetChangeableThrough forgets the references that a callee could replace through arg.
func (s *state) forgetChangeableThrough(arg term) {
	if isConstant(arg) || isRef(arg) {
		return
	}
	if closure, ok := arg.(*ssa.MakeClosure); ok {
		for i, variable := range closure.Fn.(*ssa.Function).FreeVars {
			addr := s.load(field{closure, i})
			if assignsThrough(variable) {
				s.forgetMemoryAt(addr)
			} else if _, isClosure := s.load(addr).(*ssa.MakeClosure); !isClosure {
				s.forgetChangeableThrough(s.load(addr))
			}
		}
		return
	}
	for _, addr := range s.cellsReachableFrom(arg) {
		delete(s.memory, addr)
	}
	if isAlloc(arg) {
		s.forgetMemoryAt(arg)
	}
}

// forgetGlobalsUsedBy forgets the references in package variables that a function of
// the package could replace. Its body is nil if it is unknown.
func (s *state) forgetGlobalsUsedBy(body *ssa.Function) {
	maps.DeleteFunc(s.memory, func(addr term, c cell) bool {
		global, ok := root(addr).(*ssa.Global)
		return ok && (c.store == nil || usesGlobal(body, global, map[*ssa.Function]bool{}))
	})
}

// usesGlobal reports whether fn, or a function that it names, refers to global.
func usesGlobal(fn *ssa.Function, global *ssa.Global, seen map[*ssa.Function]bool) bool {
	if fn == nil || seen[fn] {
		return false
	}
	seen[fn] = true
	for instr := range instructions[ssa.Instruction](fn) {
		for _, operand := range instr.Operands(nil) {
			if next, _ := (*operand).(*ssa.Function); *operand == global || usesGlobal(next, global, seen) {
				return true
			}
		}
	}
	return false
}

// excuseSourceField notes that v, which is being given back, was read from a field or a
// package variable. That is where the object lives, and what is left there
// afterwards is the business of the code around it.
func (s *state) excuseSourceField(v ssa.Value) {
	v = withoutConversions(v)
	if slice, ok := v.(*ssa.Slice); ok {
		v = slice.X
	}
	if from := loadedFrom(v); from != nil {
		if addr := s.eval(from); !isAlloc(addr) && s.memory[addr].value == object {
			s.memory[addr] = cell{value: object}
		}
	}
}
