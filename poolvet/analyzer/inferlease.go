package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// forwardsLease reports whether fn gets a lease only to return it.
func (s *summaries) forwardsLease(fn *ssa.Function) bool {
	results := fn.Signature.Results()
	if results.Len() != 2 || typeName(results.At(0).Type()) != leaseType || !isError(results.At(1).Type()) {
		return false
	}
	// Every return so far has either failed, or passed on a lease from a Get that the
	// function uses for nothing else. found says that one did the latter.
	found := false
	for ret := range instructions[*ssa.Return](fn) {
		lease := ret.Results[0]
		if _, zero := lease.(*ssa.Const); zero && !isNil(ret.Results[1]) {
			continue
		}
		result, ok := lease.(*ssa.Extract)
		if !ok {
			return false
		}
		get, ok := result.Tuple.(*ssa.Call)
		if !ok || slices.ContainsFunc(*result.Referrers(), func(use ssa.Instruction) bool {
			_, returns := use.(*ssa.Return)
			return !returns
		}) {
			return false
		}
		if sum, _ := s.ofCall(get.Common()); !sum.Leases {
			return false
		}
		found = true
	}
	return found
}
