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
	if w.isContentsAddress(addr, load.X) {
		return contents
	}
	if elem, ok := load.X.(*ssa.IndexAddr); ok {
		if r, ok := s.eval(elem.X).(ref); ok && r.shape == wrapper && w.splits(elem.X) {
			return ref{part, r.contents}
		}
	}
	t := s.load(addr)
	if _, unknown := t.(loaded); unknown && (is[*types.Struct](load.Type()) || is[*types.Array](load.Type())) && !isRef(addr) {
		if r, ok := s.reaches(addr); ok {
			return r
		}
	}
	return t
}

// splits reports whether v is the result of a call such as bytes.Split, every
// element of which is a view.
func (w *walker) splits(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return false
	}
	sum, _ := w.ofCall(call.Common())
	return sum.View == wrapperView
}

// isContentsAddress reports whether addr, the term for v, is where the object
// keeps its storage: it is a pooled *[]T, or one of the object's reused fields.
func (w *walker) isContentsAddress(addr term, v ssa.Value) bool {
	if addr == object {
		return is[*types.Slice](pointee(v.Type()))
	}
	field, ok := v.(*ssa.FieldAddr)
	if r, inside := refOf(addr); !ok || !inside || r.shape >= wrapper || !w.holdsContents(field) {
		return false
	}
	// A pointer that this function may Put by itself is followed as an object of its own.
	t := pointee(v.Type())
	return !is[*types.Pointer](t) || !w.isPooled(t)
}

func isInsideObject(addr term) bool {
	r, ok := refOf(addr)
	return ok && r.as(part) == object.as(part)
}

// assign executes a store instruction.
func (w *walker) assign(s *state, store *ssa.Store) {
	addr, value := s.eval(store.Addr), s.eval(store.Val)
	if s.fieldPut.field != "" && (isRef(root(addr)) || under(s.address, addr)) && !is[*types.Basic](store.Val.Type()) {
		s.fieldPut = fieldPut{} // this may be the field's new value
	}
	switch {
	case w.isContentsAddress(addr, store.Addr):
		if !isRef(value) {
			s.forgetContents()
			s.adopt(store.Val)
		}
	case isInsideObject(addr) && is[*types.Struct](store.Val.Type()):
		s.forgetContents() // *buf = bytes.Buffer{}
		s.overwrite(addr)
	default:
		s.store(addr, value, store)
	}
}

// adopt makes the slice v the object's contents.
func (s *state) adopt(v ssa.Value) {
	for !isNil(v) {
		s.values[v] = contents
		slice, ok := v.(*ssa.Slice)
		if !ok || !keepsStart(slice) || !is[*types.Slice](slice.X.Type()) {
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
	_, refers := s.reaches(value)
	if elem, ok := addr.(element); ok && value == null {
		s.removeElements(elem.of)
	}
	if r, ok := refOf(addr); ok && r.shape >= wrapper && !refers {
		s.forget(func(t term) bool { return t == r }) // this may replace the reference inside
	}
	for outer := parent(addr); outer != nil; outer = parent(outer) {
		if r, ok := s.memory[outer].value.(ref); ok && r.shape == holder {
			delete(s.memory, outer) // likewise
		}
	}
	s.overwrite(addr)
	if !mentions(value, func(t term) bool { return t == loaded{addr} }) {
		s.memory[addr] = cell{value, either(refers || isAlloc(root(value)), by, nil)}
	}
}

// removeElements forgets what a map or slice holds, since the element that is
// being removed may be any of them.
func (s *state) removeElements(of term) {
	maps.DeleteFunc(s.memory, func(addr term, _ cell) bool { return addr != of && under(addr, of) })
}

// expose forgets the references that a callee could replace through arg.
func (s *state) expose(arg term) {
	if isConstant(arg) || isRef(arg) {
		return
	}
	if closure, ok := arg.(*ssa.MakeClosure); ok {
		for i, variable := range closure.Fn.(*ssa.Function).FreeVars {
			addr := s.load(field{closure, i})
			if assignsThrough(variable) {
				s.overwrite(addr)
			} else if _, isClosure := s.load(addr).(*ssa.MakeClosure); !isClosure {
				s.expose(s.load(addr))
			}
		}
		return
	}
	for _, addr := range s.cellsBehind(arg) {
		delete(s.memory, addr)
	}
	if isAlloc(arg) {
		s.overwrite(arg)
	}
}

// exposeGlobals forgets the references in package variables that a function of
// the package could replace. Its body is nil if it is unknown.
func (s *state) exposeGlobals(body *ssa.Function) {
	maps.DeleteFunc(s.memory, func(addr term, c cell) bool {
		global, ok := root(addr).(*ssa.Global)
		return ok && (c.store == nil || touches(body, global, map[*ssa.Function]bool{}))
	})
}

// touches reports whether fn, or a function that it names, refers to global.
func touches(fn *ssa.Function, global *ssa.Global, seen map[*ssa.Function]bool) bool {
	if fn == nil || seen[fn] {
		return false
	}
	seen[fn] = true
	for instr := range instructions[ssa.Instruction](fn) {
		for _, operand := range instr.Operands(nil) {
			if next, _ := (*operand).(*ssa.Function); *operand == global || touches(next, global, seen) {
				return true
			}
		}
	}
	return false
}

// markHome notes that v, which is being given back, was read from a field or a
// package variable. That is where the object lives, and what is left there
// afterwards is the business of the code around it.
func (s *state) markHome(v ssa.Value) {
	v = unconverted(v)
	if slice, ok := v.(*ssa.Slice); ok {
		v = slice.X
	}
	if from := loadedFrom(v); from != nil {
		if addr := s.eval(from); !isAlloc(addr) && s.memory[addr].value == object {
			s.memory[addr] = cell{value: object}
		}
	}
}
