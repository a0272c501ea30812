package analyzer

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Lending an object to another goroutine is right if the lender waits before it
// gives the object back. The walk cannot tell what a wait is for, so any wait
// will do, except one for a timeout or a cancellation.

// A handoff is a statement that gives another goroutine a reference.
type handoff struct {
	instr positioned
	verb  string
}

const (
	sentOnChannel     = "sent on a channel"
	handedToGoroutine = "handed to a goroutine"
)

// handOff executes a handoff of the given terms, and returns whether the path goes on.
func (w *walker) handOff(s *state, h handoff, terms ...term) bool {
	s.handOnLease(terms...)
	for _, t := range terms {
		r, ok := s.refIn(t)
		switch {
		case !ok:
		case s.isGivenBack(r):
			w.findings.handedOff(h, r, s.released)
			return false
		case !r.storage && s.followsLease() && !w.usesLeaseWithoutEnding(terms):
			// Ending a lease twice is harmless, so both goroutines may do it.
		case s.handoff.instr == nil && !waitsInLoop(h.instr.Block()):
			s.handoff, s.handedRef = h, r
		}
	}
	for _, t := range terms {
		s.forgetChangeableThrough(t)
	}
	return true
}

// A selectCase is one send in a select statement.
type selectCase struct {
	*ssa.Select
	index int
}

func (c selectCase) Pos() token.Pos { return c.States[c.index].Pos }

// enterSelectCase executes the communication of the select case, if any, that a
// branch leads into. It returns whether the path goes on.
func (w *walker) enterSelectCase(s *state, branch *ssa.If) bool {
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok {
		return true
	}
	chosen, ok := test.X.(*ssa.Extract)
	if !ok || chosen.Index != 0 {
		return true
	}
	sel, ok := chosen.Tuple.(*ssa.Select)
	if !ok {
		return true
	}
	index := int(s.eval(test.Y).(number))
	c := sel.States[index]
	if !w.checkUse(s, selectCase{sel, index}, s.eval(c.Chan)) {
		return false
	}
	if c.Send == nil {
		s.receive(c.Chan)
		return true
	}
	return w.handOff(s, handoff{selectCase{sel, index}, sentOnChannel}, s.eval(c.Send))
}

func (s *state) receive(channel ssa.Value) {
	if !isTimerOrContext(channel) {
		s.handoff = handoff{}
	}
}

// isTimerOrContext reports whether a channel is a timer's or a context's.
func isTimerOrContext(channel ssa.Value) bool {
	if call, ok := channel.(*ssa.Call); ok {
		if fn, _ := callee(call.Common()); qualifiedName(fn) == "context.Context.Done" {
			return true
		}
	}
	t, ok := channel.Type().Underlying().(*types.Chan)
	return ok && typeName(t.Elem()) == "time.Time"
}

// waitsInLoop reports whether a later loop waits. Such a loop collects what an
// earlier one started, so the path that skips it is not real.
func waitsInLoop(from *ssa.BasicBlock) bool {
	return slices.ContainsFunc(reachableAvoiding(from, from), func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			switch instr := instr.(type) {
			case *ssa.UnOp:
				return instr.Op == token.ARROW
			case *ssa.Select:
				return true
			case *ssa.Call:
				return looksLikeWait(instr.Common())
			}
			return false
		}) && slices.Contains(reachableAvoiding(b, from), b)
	})
}
