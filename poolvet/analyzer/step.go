package analyzer

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// This file executes single instructions, and hands the larger kinds to other files.

// step executes one instruction, and returns the states that follow: none if
// the path ends, as it does at its first finding.
func (w *walker) step(s *state, instr ssa.Instruction) []*state {
	for _, operand := range accessedOperands(instr) {
		if !w.checkUse(s, instr, s.eval(operand)) {
			return nil
		}
	}
	if s.hasOpenBatch() && w.endsOrHandsOnLeases(instr) {
		s.openLease = nil
	}
	switch instr := instr.(type) {
	case *ssa.Call:
		return w.call(s, s.invocation(instr))
	case *ssa.Defer:
		w.deferCall(s, instr)
	case *ssa.RunDefers:
		return w.runDeferred(s, instr.Parent())
	case *ssa.Go:
		call := s.invocation(instr)
		if !w.handOff(s, handoff{instr, handedToGoroutine}, append(call.args, call.fn)...) {
			return nil
		}
	case *ssa.Send:
		if !w.handOff(s, handoff{instr, sentOnChannel}, s.eval(instr.X)) {
			return nil
		}
	case *ssa.Store:
		w.assign(s, instr)
	case *ssa.MapUpdate:
		s.handOnLease(s.eval(instr.Key))
		s.store(element{s.eval(instr.Map), s.eval(instr.Key)}, s.eval(instr.Value), instr)
	case ssa.Value:
		if t := w.compute(s, instr); t != nil {
			s.values[instr] = t
		}
	}
	return []*state{s}
}

// accessedOperands returns the operands whose memory an instruction reads or writes.
// Comparing, reslicing or copying a reference touches no memory.
func accessedOperands(instr ssa.Instruction) []ssa.Value {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return []ssa.Value{instr.X}
	case *ssa.Store:
		return []ssa.Value{instr.Addr}
	case *ssa.MapUpdate:
		return []ssa.Value{instr.Map}
	case *ssa.Send:
		return []ssa.Value{instr.Chan}
	case *ssa.Lookup:
		return []ssa.Value{instr.X}
	case *ssa.Range:
		return []ssa.Value{instr.X}
	case *ssa.Convert:
		if isStringConversion(instr) {
			return []ssa.Value{instr.X}
		}
	}
	return nil
}

// isStringConversion reports whether a conversion is between a string and a slice.
func isStringConversion(conversion *ssa.Convert) bool {
	return hasUnderlying[*types.Slice](conversion.X.Type()) || hasUnderlying[*types.Slice](conversion.Type())
}

// checkUse reports a use of t if it has been given back, and returns whether the path goes on.
func (w *walker) checkUse(s *state, at positioned, t term) bool {
	r, ok := refOf(t)
	if ok && r.distance != holder && s.isGivenBack(r) {
		w.findings.usedAfter(at, root(t).(ref), s.released)
		return false
	}
	return true
}

// compute returns the term for an instruction's result, or nil if nothing is
// known of it.
func (w *walker) compute(s *state, v ssa.Value) term {
	if x := conversionOperand(v); x != nil {
		if isRef(s.eval(x)) && hasUnderlying[*types.Interface](x.Type()) && hasUnderlying[*types.Basic](v.Type()) && !isReference(v.Type()) {
			return nil // an interface that held a plain value
		}
		return s.eval(x)
	}
	switch v := v.(type) {
	case *ssa.Alloc:
		if t := pointee(v.Type()); isReference(t) {
			s.memory[v] = cell{value: nilTerm}
		} else if t == types.Typ[types.Bool] {
			s.memory[v] = cell{value: falseTerm}
		}
	case *ssa.BinOp:
		return comparison(v.Op, s.eval(v.X), s.eval(v.Y))
	case *ssa.Convert:
		if isReference(v.X.Type()) && isReference(v.Type()) { // to or from unsafe.Pointer
			return s.eval(v.X)
		}
	case *ssa.Field:
		if of, ok := s.eval(v.X).(loaded); ok {
			return s.load(field{of.from, v.Field})
		}
	case *ssa.FieldAddr:
		addr := field{s.eval(v.X), v.Field}
		return ifElse[term](addr == s.fieldAddress, object, addr)
	case *ssa.IndexAddr:
		return element{s.eval(v.X), s.eval(v.Index)}
	case *ssa.Lookup:
		s.setResult(v, 0, s.load(element{s.eval(v.X), s.eval(v.Index)}))
	case *ssa.MakeClosure:
		for i, binding := range v.Bindings {
			s.memory[field{v, i}] = cell{s.eval(binding), v}
		}
	case *ssa.Slice:
		return s.slice(v)
	case *ssa.TypeAssert:
		if s.eval(v.X) == leaseSuccess {
			s.setResult(v, 1, falseTerm)
		}
	case *ssa.UnOp:
		switch v.Op {
		case token.NOT:
			return not{s.eval(v.X)}
		case token.MUL:
			return w.dereference(s, v)
		case token.ARROW:
			s.receive(v.X)
		}
	}
	return nil
}

// slice returns the term for a slice expression, or nil if nothing is known of it.
func (s *state) slice(v *ssa.Slice) term {
	t := s.eval(v.X)
	r, ok := refOf(t)
	switch {
	case !ok && v.Low == nil && v.High == nil:
		return t
	case !ok || forcesCopy(v) || r.distance >= wrapper: // the reference may be cut off
		return nil
	case keepsStart(v):
		return r
	}
	return r.atLeast(part)
}

// setResult records result number i of an instruction.
func (s *state) setResult(v ssa.Value, i int, t term) {
	if !hasUnderlying[*types.Tuple](v.Type()) {
		if i == 0 {
			s.values[v] = t
		}
		return
	}
	for _, instr := range *v.Referrers() {
		if result, ok := instr.(*ssa.Extract); ok && result.Index == i {
			s.values[result] = t
		}
	}
}
