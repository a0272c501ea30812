package analyzer

import (
	"go/token"

	"golang.org/x/tools/go/ssa"
)

// comparison returns the term for a comparison, in a form that its negation and
// its mirror image share, or nil for any other operation.
func comparison(op token.Token, x, y term) term {
	switch op {
	case token.EQL:
		if isConstant(x) && y != null {
			x, y = y, x
		}
		switch y {
		case yes:
			return x
		case no:
			return not{x}
		}
		return equal{x, y}
	case token.NEQ:
		return not{comparison(token.EQL, x, y)}
	case token.LSS:
		if _, ok := y.(measure); ok && x == number(0) {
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

func isConstant(t term) bool {
	switch t.(type) {
	case number, literal:
		return t != notNull
	}
	return false
}

// assume records that cond has the given value.
func (s *state) assume(cond term, holds bool) {
	if negation, ok := cond.(not); ok {
		s.assume(negation.x, !holds)
	} else if !mentions(cond, func(t term) bool { return t == notNull }) {
		s.facts[cond] = holds
	}
}

// decide returns the value of cond, if these paths fix it.
func (s *state) decide(cond term) (holds, ok bool) {
	switch cond := cond.(type) {
	case literal:
		return cond == yes, cond == yes || cond == no
	case not:
		holds, ok = s.decide(cond.x)
		return !holds, ok
	case less:
		x, xOK := cond.x.(number)
		y, yOK := cond.y.(number)
		if xOK && yOK || cond.x == cond.y {
			return x < y, true
		}
	case equal:
		if holds, ok = s.decideEqual(cond.x, cond.y); ok {
			return holds, true
		}
	}
	holds, ok = s.facts[cond]
	return holds, ok
}

func (s *state) decideEqual(x, y term) (holds, ok bool) {
	switch {
	case x == noError || y == noError:
		return x == null || y == null, true
	case x == y:
		return true, x != notNull
	case isConstant(x) && isConstant(y):
		return false, true
	case y == null && (x == notNull || isRef(x) || isAlloc(x)):
		return false, true
	}
	if isConstant(y) {
		for fact, holds := range s.facts {
			if eq, ok := fact.(equal); ok && holds && eq.x == x && isConstant(eq.y) {
				return eq.y == y, true
			}
		}
	}
	holds, ok = s.facts[equal{y, x}]
	return holds, ok
}

// settle returns a constant in place of t if the facts allow it, so that what
// they say survives where paths meet or a loop comes round.
func (s *state) settle(t term) term {
	if _, isClosure := t.(*ssa.MakeClosure); isClosure || isConstant(t) || isRef(t) || isAlloc(t) {
		return t
	}
	if holds, ok := s.decide(t); ok {
		return either(holds, yes, no)
	}
	if isNull, ok := s.decide(equal{t, null}); ok {
		return either(isNull, null, notNull)
	}
	return t
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
