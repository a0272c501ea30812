package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file infers whether a function, such as putBuf(b), counts as a Put.

// inferRelease returns how a function gives back its parameter. It must do so on
// every path but those that drop the object for its size or for being nil. Any
// other condition, such as a reference count, may leave the caller the owner.
func (s *summaries) inferRelease(param *ssa.Parameter) release {
	how := noRelease
	releasing := map[*ssa.BasicBlock]bool{}
	for call := range instructions[ssa.CallInstruction](param.Parent()) {
		sum, args := s.ofCall(call.Common())
		if sum.Release != noRelease && isParam(args[sum.Released], param) {
			if how != noRelease && how != sum.Release {
				return noRelease
			}
			how, releasing[call.Block()] = sum.Release, true
		}
	}
	isObject := func(v ssa.Value) bool { return isParam(v, param) }
	maySkip := func(b *ssa.BasicBlock) bool { return testsSizeOrNil(b, isObject) }
	if how == noRelease || !alwaysReaches(param.Parent(), releasing, maySkip) {
		return noRelease
	}
	return how
}

// alwaysReaches reports whether every path through fn comes to a releasing block,
// panics, or branches past the release at the end of a block that maySkip accepts.
func alwaysReaches(fn *ssa.Function, releasing map[*ssa.BasicBlock]bool, maySkip func(*ssa.BasicBlock) bool) bool {
	canRelease := func(b *ssa.BasicBlock) bool {
		return releasing[b] || slices.ContainsFunc(reachableFrom(b), func(to *ssa.BasicBlock) bool { return releasing[to] })
	}
	skipsRelease := func(b *ssa.BasicBlock) bool { return !canRelease(b) && !endsIn[*ssa.Panic](b) }

	// before holds the blocks that a path can enter before any release, and from
	// which it can still get to one. A path gives up the release only by leaving
	// this set, so those are the branches to examine.
	before := []*ssa.BasicBlock{fn.Blocks[0]}
	for i := 0; i < len(before); i++ {
		b := before[i]
		if releasing[b] {
			continue
		}
		if slices.ContainsFunc(b.Succs, skipsRelease) && !maySkip(b) {
			return false
		}
		for _, next := range b.Succs {
			if canRelease(next) && !slices.Contains(before, next) {
				before = append(before, next)
			}
		}
	}
	return true
}

// isParam reports whether giving back v is giving back param.
func isParam(v ssa.Value, param *ssa.Parameter) bool {
	v = withoutConversions(v)
	if slice, ok := v.(*ssa.Slice); ok && keepsStart(slice) {
		return isParam(slice.X, param)
	}
	if variable, ok := loadedFrom(v).(*ssa.Alloc); ok {
		return holdsParam(variable, param)
	}
	if variable, ok := v.(*ssa.Alloc); ok { // Put(&b)
		return hasUnderlying[*types.Slice](param.Type()) && holdsParam(variable, param)
	}
	return v == param
}

// holdsParam reports whether a variable is only ever assigned param, or a
// reslicing of it or of itself.
func holdsParam(variable *ssa.Alloc, param *ssa.Parameter) bool {
	found := false
	for _, instr := range *variable.Referrers() {
		store, ok := instr.(*ssa.Store)
		if !ok || store.Addr != variable {
			continue
		}
		v := store.Val
		if slice, ok := v.(*ssa.Slice); ok && keepsStart(slice) {
			v = slice.X
		}
		if v != param && loadedFrom(v) != variable {
			return false
		}
		found = found || v == param
	}
	return found
}

// testsSizeOrNil reports whether b branches on a capacity, or on the object's length
// or being nil.
func testsSizeOrNil(b *ssa.BasicBlock, isObject func(ssa.Value) bool) bool {
	test := testAtEnd(b)
	if test == nil {
		return false
	}
	isSize := func(v ssa.Value) bool {
		call, ok := v.(*ssa.Call)
		if !ok {
			return false
		}
		name := builtinName(call.Common())
		fn, args := callee(call.Common())
		if fn != nil {
			name = fn.Name()
		}
		return name == "cap" || name == "Cap" || (name == "len" || name == "Len") && len(args) == 1 && isObject(args[0])
	}
	return isSize(test.X) || isSize(test.Y) || isNil(test.Y) && isObject(test.X)
}
