package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// resultView returns how a function's first result shares memory with param,
// if it does so at every return that does not yield nil.
func (s *summaries) resultView(param *ssa.Parameter) view {
	results := param.Parent().Signature.Results()
	if results.Len() == 0 || !is[*types.Slice](results.At(0).Type()) || !isReference(param.Type()) {
		return noView
	}
	how := sameView
	found := false
	seen := map[ssa.Value]bool{}
	var shares func(ssa.Value) bool
	shares = func(v ssa.Value) bool {
		if v = unconverted(v); seen[v] || isNil(v) {
			return true
		}
		seen[v] = true
		switch v := v.(type) {
		case *ssa.Parameter:
			found = true
			return v == param
		case *ssa.Phi:
			return !slices.ContainsFunc(v.Edges, func(edge ssa.Value) bool { return !shares(edge) })
		case *ssa.Slice:
			if !keepsStart(v) {
				how = max(how, partView)
			}
			return !forcesCopy(v) && shares(v.X)
		case *ssa.FieldAddr: // of an array
			how = max(how, partView)
			return shares(v.X)
		case *ssa.UnOp:
			how = contentsView
			field, ok := v.X.(*ssa.FieldAddr)
			return ok && s.holdsContents(field) && !assignsField(field) && shares(field.X) ||
				v.X == param && shares(param) && !assignsThrough(param)
		case *ssa.Extract:
			return v.Index == 0 && shares(v.Tuple)
		case *ssa.Call:
			if builtinName(v.Common()) == "append" {
				return shares(v.Call.Args[0])
			}
			sum, args := s.ofCall(v.Common())
			how = max(how, sum.View)
			return sum.View != noView && shares(args[sum.Viewed])
		}
		return false
	}
	for ret := range instructions[*ssa.Return](param.Parent()) {
		if !shares(ret.Results[0]) {
			return noView
		}
	}
	if !found {
		return noView
	}
	return how
}

// forcesCopy reports whether a slice is cut as in b[:0:0] or b[:n:n] only to be
// appended to, which is how one asks append for a new array.
func forcesCopy(slice *ssa.Slice) bool {
	if slice.Max == nil {
		return false
	}
	return !slices.ContainsFunc(*slice.Referrers(), func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		return !ok || builtinName(call.Common()) != "append"
	})
}
