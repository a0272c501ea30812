package analyzer

import "slices"

// This file finds the second call of a function that Puts a field and does not clear it.
//
// The walk follows the struct that has the field, since the caller usually cannot
// name the field itself. The second call is not reported if a call or a store (see
// assign) between the two might have given the field a new value.

// A fieldPut is a call that Put a field of the object and left it there.
type fieldPut struct {
	site  releaseSite
	field string
}

// checkFieldPut executes what a call means for the object's fields. It reports a
// second Put of one, and returns whether the path goes on.
func (w *walker) checkFieldPut(s *state, call invocation, sum summary) bool {
	if sum.PutsField != "" && call.args[sum.FieldOf] == object {
		this := fieldPut{releaseSite{call.instr, put, w.inDefer}, sum.PutsField}
		if s.fieldPut.field == this.field {
			w.findings.fieldPutTwice(s.fieldPut.site, this.site)
			return false
		}
		s.fieldPut = this
		return true
	}
	if s.fieldPut.field != "" && (s.leadsToObject(call.fn) || slices.ContainsFunc(call.args, s.leadsToObject)) {
		s.fieldPut = fieldPut{}
	}
	return true
}

// leadsToObject reports whether code that has t can write to the object.
func (s *state) leadsToObject(t term) bool {
	return t != nil && (isRef(t) || isReachedFrom(s.fieldAddress, t) ||
		slices.ContainsFunc(s.cellsReachableFrom(t), func(addr term) bool { return isRef(s.memory[addr].value) }))
}
