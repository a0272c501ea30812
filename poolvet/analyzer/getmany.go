package analyzer

import "golang.org/x/tools/go/ssa"

// fill executes a GetMany, whose argument number i gets new elements.
func (w *walker) fill(s *state, call invocation, i int) []*state {
	_, args := callee(call.instr.Common())
	batch := args[i]
	if r, _ := refOf(call.args[i]); r.distance < wrapper && !w.checkUse(s, call.instr, call.args[i]) {
		return nil // the slice itself came from a pool
	}
	// Which elements a subslice covers is unknown, so forget those of the whole.
	for {
		t := s.eval(batch)
		s.forgetElements(t)
		if r, ok := t.(ref); ok && r.distance >= wrapper {
			s.forget(func(other term) bool { return other == t })
		}
		slice, ok := batch.(*ssa.Slice)
		if !ok {
			break
		}
		batch = slice.X
	}
	if hasLeases(args[i].Type()) {
		return w.takeLeaseBatch(s, call, call.args[i])
	}
	return []*state{s}
}
