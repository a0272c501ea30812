package analyzer

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// This file executes loads and stores. A state knows only the cells that the
// function itself wrote, or that held the object. Two different terms are assumed
// to be different addresses.

// load returns what addr is known to hold, or else a term that stands for it.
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

// store records that addr holds value, and drops all that this makes untrue. If
// the value leads to the object, by is the instruction that a finding will blame.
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
