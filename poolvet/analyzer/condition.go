package analyzer

import (
	"go/token"

	"golang.org/x/tools/go/ssa"
)

// This file remembers the conditions that a path has tested, so that the walk
// skips the branches that contradict them. It does no arithmetic: a condition is
// known if it is constant, or if the same one was tested before.

// comparison returns the term for a comparison, in a form that its negation and
// its mirror image share, or nil for any other operation.
func comparison(op token.Token, x, y term) term {
	switch op {
	case token.EQL:
		if isConstant(x) && y != nilTerm {
			x, y = y, x
		}
		switch y {
		case trueTerm:
			return x
		case falseTerm:
			return not{x}
		}
		return equal{x, y}
	case token.NEQ:
		return not{comparison(token.EQL, x, y)}
	case token.LSS:
		if _, ok := y.(getterResult); ok && x == number(0) {
			return not{equal{y, x}}
		}
		return less{x, y}
	case token.GTR:
		return comparison(token.LSS, y, x)
	case token.GEQ:
		return not{comparison(token.LSS, x, y)}
	case token.LEQ:
		return not{comparison(token.LSS, y, x)}
	}
	return nil
}

// isConstant reports whether t stands for one fixed value.
func isConstant(t term) bool {
	switch t.(type) {
	case number, otherConstant:
		return t != nonNilTerm
	}
	return false
}

// assume records that cond has the given value.
func (s *state) assume(cond term, holds bool) {
	if negation, ok := cond.(not); ok {
		s.assume(negation.x, !holds)
	} else if !containsTerm(cond, func(t term) bool { return t == nonNilTerm }) {
		s.conditions[cond] = holds
	}
}

// truthOf returns the value of cond, if these paths fix it.
func (s *state) truthOf(cond term) (holds, ok bool) {
	switch cond := cond.(type) {
	case otherConstant:
		return cond == trueTerm, cond == trueTerm || cond == falseTerm
	case not:
		holds, ok = s.truthOf(cond.x)
		return !holds, ok
	case less:
		x, xOK := cond.x.(number)
		y, yOK := cond.y.(number)
		if xOK && yOK || cond.x == cond.y {
			return x < y, true
		}
	case equal:
		if holds, ok = s.truthOfEqual(cond.x, cond.y); ok {
			return holds, true
		}
	}
	holds, ok = s.conditions[cond]
	return holds, ok
}

// truthOfEqual returns the value of x == y, if these paths fix it.
func (s *state) truthOfEqual(x, y term) (holds, ok bool) {
	switch {
	case x == leaseSuccess || y == leaseSuccess:
		return x == nilTerm || y == nilTerm, true
	case x == y:
		return true, x != nonNilTerm
	case isConstant(x) && isConstant(y):
		return false, true
	case y == nilTerm && (x == nonNilTerm || isRef(x) || isAlloc(x)):
		return false, true
	}
	if isConstant(y) {
		for tested, holds := range s.conditions {
			if eq, ok := tested.(equal); ok && holds && eq.x == x && isConstant(eq.y) {
				return eq.y == y, true
			}
		}
	}
	holds, ok = s.conditions[equal{y, x}]
	return holds, ok
}

// constantIfKnown returns a constant in place of t if the conditions allow it, so that what
// they say survives where paths meet or a loop comes round.
func (s *state) constantIfKnown(t term) term {
	if _, isClosure := t.(*ssa.MakeClosure); isClosure || isConstant(t) || isRef(t) || isAlloc(t) {
		return t
	}
	if holds, ok := s.truthOf(t); ok {
		return ifElse(holds, trueTerm, falseTerm)
	}
	if isNull, ok := s.truthOf(equal{t, nilTerm}); ok {
		return ifElse(isNull, nilTerm, nonNilTerm)
	}
	return t
}

// ifElse returns a if first is true, and otherwise b. Both are evaluated.
func ifElse[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
