package analyzer

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A constructor often returns an io.ReadCloser or the like, so the caller's
// Close names no method with a body. This file finds the method where the
// value's origin shows it.

// fieldPutByClose returns the field that the Close method of the interface v
// Puts and leaves, or "" if there is none or the type in v is unknown.
func (s *summaries) fieldPutByClose(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		// The fields of a promoted method are those of the embedded type, so skip it.
		member, index, _ := types.LookupFieldOrMethod(v.X.Type(), false, nil, "Close")
		if method, ok := member.(*types.Func); ok && len(index) == 1 {
			if sum := s.of(method.Origin()); sum.FieldOf == 0 {
				return sum.PutsField
			}
		}
	case *ssa.ChangeInterface:
		return s.fieldPutByClose(v.X)
	case *ssa.Extract:
		if v.Index == 0 {
			return s.fieldPutByClose(v.Tuple)
		}
	case *ssa.Call:
		fn, _ := callee(v.Common())
		return s.of(fn).ResultClosePuts
	}
	return ""
}

// inferResultClosePuts returns what fieldPutByClose says of fn's first result, if
// that is the same at every return that does not yield nil.
func (s *summaries) inferResultClosePuts(fn *ssa.Function) (field string) {
	if results := fn.Signature.Results(); results.Len() == 0 || !hasUnderlying[*types.Interface](results.At(0).Type()) {
		return ""
	}
	for ret := range instructions[*ssa.Return](fn) {
		if isNil(ret.Results[0]) {
			continue
		}
		this := s.fieldPutByClose(ret.Results[0])
		if this == "" || field != "" && this != field {
			return ""
		}
		field = this
	}
	return field
}
