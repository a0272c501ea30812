package analyzer

import (
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A term that names an instruction stands for its latest result. So when a loop
// comes round, all that was said in terms of its instructions must go.

// forgetResultsOf forgets the values made in blocks that are about to run again.
func (s *state) forgetResultsOf(again func(*ssa.BasicBlock) bool) {
	old := func(t term) bool { return blockOf(t) != nil && again(blockOf(t)) }
	// A reference stored at m[k] stays somewhere in m when k moves on.
	for addr, c := range maps.Clone(s.memory) {
		if r, ok := refOf(c.value); ok && c.store != nil && containsTerm(addr, old) {
			for containsTerm(addr, old) {
				addr = parent(addr)
			}
			if somewhere := (element{of: addr}); addr != nil && s.memory[somewhere].store == nil {
				s.memory[somewhere] = cell{r.atLeast(holder), c.store}
			}
		}
	}
	// A deferred closure from this round can no longer be run, since its variables are
	// forgotten. If it captured a lease, it is trusted to end it.
	s.deferred = slices.DeleteFunc(s.deferred, func(call invocation) bool {
		if !containsTerm(call.fn, old) {
			return false
		}
		_, captured := s.refIn(call.fn)
		s.openLease = ifElse(captured, nil, s.openLease)
		return true
	})
	s.forget(func(t term) bool {
		m, ok := t.(getterResult)
		return old(t) || ok && m.name != "len" && m.name != "cap" // a getter may answer differently now
	})
}

// isLastIteration reports whether b runs only "if i == n-1", inside the loop
// that starts at header. The walk assumes that no iteration follows a release there.
func isLastIteration(b, header *ssa.BasicBlock) bool {
	if len(b.Preds) != 1 || b.Parent() != header.Parent() || !header.Dominates(b) || b.Preds[0].Succs[0] != b {
		return false
	}
	test := testAtEnd(b.Preds[0])
	if test == nil || test.Op != token.EQL {
		return false
	}
	last, ok := test.Y.(*ssa.BinOp)
	return ok && last.Op == token.SUB
}
