package analyzer

import (
	"maps"

	"golang.org/x/tools/go/ssa"
)

// This file drops knowledge that may have stopped being true. A value that the
// walk knows nothing of is never reported as used, returned or stored.

// forget drops all knowledge that is expressed in terms that match.
func (s *state) forget(match func(term) bool) {
	stale := func(t term) bool { return containsTerm(t, match) }
	maps.DeleteFunc(s.values, func(_ ssa.Value, t term) bool { return stale(t) })
	// A cell whose term goes stale survives if its value is known to be a constant.
	for addr, c := range s.memory {
		if stale(c.value) {
			c = cell{value: s.constantIfKnown(c.value)}
			s.memory[addr] = c
		}
		if stale(addr) || stale(c.value) {
			delete(s.memory, addr)
		}
	}
	maps.DeleteFunc(s.conditions, func(t term, _ bool) bool { return stale(t) })
	if stale(s.fieldAddress) {
		s.fieldAddress = nil
	}
}

// forgetStorage stops following the object's storage, which it has let go of.
func (s *state) forgetStorage() {
	s.forget(func(t term) bool {
		r, ok := t.(ref)
		return ok && r.storage
	})
}

// forgetMemoryAt drops what is known of the memory at addr and behind it.
func (s *state) forgetMemoryAt(addr term) {
	maps.DeleteFunc(s.memory, func(at term, _ cell) bool { return isReachedFrom(at, addr) })
	s.forget(func(t term) bool {
		old, ok := t.(loaded)
		return ok && isReachedFrom(old.from, addr)
	})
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
		// A closure can assign only the variables that its body assigns, but it can
		// pass on what the others hold. Closures among those are skipped, as they may form a cycle.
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

// forgetGlobalsUsedBy forgets what package variables hold, at a call that may lead to a
// function of the package. A reference that the walk saw stored is kept unless body
// refers to the variable. So it is kept if the callee is unknown, and body nil.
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
