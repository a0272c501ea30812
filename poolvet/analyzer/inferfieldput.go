package analyzer

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A method such as Close may Put a field of its receiver and leave the field as
// it is. One call is correct, and a second Puts the same object again. This
// file finds such functions, and fieldput.go the second calls.

// A fieldPath names the fields that lead from a struct to a value, outermost first.
type fieldPath []string

// inferFieldPut returns the field of param that a function Puts at every call
// and does not change, as in "conn.buf", or "". A flag or a sync.Once around
// the Put means that some calls skip it, so such a function has no such field.
func (s *summaries) inferFieldPut(param *ssa.Parameter) string {
	var fields []string // in source order, so that the choice is repeatable
	putIn := map[string]map[*ssa.BasicBlock]bool{}
	for call := range instructions[ssa.CallInstruction](param.Parent()) {
		if path := s.fieldPutBy(call.Common(), param); len(path) > 0 {
			name := strings.Join(path, ".")
			if putIn[name] == nil {
				fields, putIn[name] = append(fields, name), map[*ssa.BasicBlock]bool{}
			}
			putIn[name][call.Block()] = true
		}
	}
	for _, name := range fields {
		path := strings.Split(name, ".")
		leadsToField := func(v ssa.Value) bool {
			prefix, ok := pathFrom(param, v)
			return ok && len(prefix) <= len(path) && slices.Equal(prefix, path[:len(prefix)])
		}
		// Returning early on a failed write does not protect against a second Put, unless
		// the first call may have set a flag that makes the second call's write fail.
		maySkip := func(b *ssa.BasicBlock) bool {
			return testsSizeOrNil(b, leadsToField) || testsWriteError(b) && !s.maySetFlag(param.Parent(), map[*ssa.Function]bool{})
		}
		if alwaysReaches(param.Parent(), putIn[name], maySkip) && !s.mayChange(param, path, map[ssa.Value]bool{}) {
			return name
		}
	}
	return ""
}

// testsWriteError reports whether b branches on the error of a call that, by its
// name, writes. Other errors, above all that of an inner Close, may be how a
// function learns that it has run before.
func testsWriteError(b *ssa.BasicBlock) bool {
	test := testAtEnd(b)
	if test == nil || !isNil(test.Y) || !isError(test.X.Type()) {
		return false
	}
	err := test.X
	if result, ok := err.(*ssa.Extract); ok {
		err = result.Tuple
	}
	call, ok := err.(*ssa.Call)
	if !ok {
		return false
	}
	fn, _ := callee(call.Common())
	return fn != nil && hasPrefix(strings.ToLower(fn.Name()), "flush", "write")
}

// maySetFlag reports whether fn, or a function of the package that it calls,
// assigns to a field, closes a channel, or uses an atomic or a sync.Once.
func (s *summaries) maySetFlag(fn *ssa.Function, seen map[*ssa.Function]bool) bool {
	if fn == nil || seen[fn] {
		return false
	}
	seen[fn] = true
	for instr := range instructions[ssa.Instruction](withLiterals(fn)...) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if _, ok := instr.Addr.(*ssa.FieldAddr); ok {
				return true
			}
		case ssa.CallInstruction:
			next, _ := callee(instr.Common())
			if builtinName(instr.Common()) == "close" || hasPrefix(qualifiedName(next), "sync/atomic.", "sync.Once.") ||
				s.maySetFlag(s.bodies[next], seen) {
				return true
			}
		}
	}
	return false
}

// fieldPutBy returns the field of param that a call Puts, or nil.
func (s *summaries) fieldPutBy(call *ssa.CallCommon, param *ssa.Parameter) fieldPath {
	sum, args := s.ofCall(call)
	if sum.Release == put {
		if path, ok := pathFrom(param, args[sum.Released]); ok && isReference(withoutConversions(args[sum.Released]).Type()) {
			return path
		}
	}
	if sum.PutsField != "" {
		if path, ok := pathFrom(param, args[sum.FieldOf]); ok {
			return append(path, strings.Split(sum.PutsField, ".")...)
		}
	}
	return nil
}

// pathFrom returns the fields that were selected to get from param to v.
func pathFrom(param *ssa.Parameter, v ssa.Value) (path fieldPath, ok bool) {
	switch v := withoutConversions(v).(type) {
	case *ssa.Parameter:
		return nil, v == param
	case *ssa.Slice:
		if keepsStart(v) {
			return pathFrom(param, v.X)
		}
	case *ssa.UnOp:
		if addr, ok := loadedFrom(v).(*ssa.FieldAddr); ok {
			return pathFrom(param, addr)
		}
	case *ssa.FieldAddr:
		if path, ok := pathFrom(param, v.X); ok && fieldOf(v) != nil {
			return append(path, fieldOf(v).Name()), true
		}
	}
	return nil, false
}

// mayChange reports whether the code that uses pointer may assign to the field
// at the end of path, or to one on the way there. A use that it cannot follow may.
func (s *summaries) mayChange(pointer ssa.Value, path fieldPath, seen map[ssa.Value]bool) bool {
	if seen[pointer] {
		return false
	}
	seen[pointer] = true
	// path is what remains to be selected from pointer. Once it is empty, pointer is
	// the address of the field, and only a load of it is harmless.
	return slices.ContainsFunc(*pointer.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.BinOp, *ssa.DebugRef:
			return false
		case *ssa.FieldAddr:
			return len(path) == 0 || fieldOf(use) == nil || fieldOf(use).Name() == path[0] && s.mayChange(use, path[1:], seen)
		case *ssa.UnOp:
			return len(path) > 0 && isReference(use.Type()) && s.mayChange(use, path, seen)
		case ssa.CallInstruction:
			fn, args := callee(use.Common())
			sum, body := s.of(fn), s.bodies[fn]
			for i, arg := range args {
				if arg != pointer || i == sum.FieldOf && sum.PutsField != "" && sum.PutsField == strings.Join(path, ".") {
					continue
				}
				if body == nil || s.mayChange(body.Params[i], path, seen) {
					return true
				}
			}
			return false
		}
		return true
	})
}
