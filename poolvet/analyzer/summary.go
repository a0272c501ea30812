package analyzer

import (
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// A summary says what a function does with pooled objects. Its fields are
// exported because it travels between packages as a fact.
type summary struct {
	Release      release // how it gives back argument number Released
	Released     int
	View         view // how its first result shares memory with argument number Viewed
	Viewed       int
	SecondIsView bool // and so does its second
	Leases       bool // its results are a new Lease, which the caller must end, and an error

	// It overwrites the elements of argument number Fills with new objects. That
	// is never the receiver, so 0 means none.
	Fills int

	// It Puts this field of argument number FieldOf, and leaves the field as it is.
	PutsField string
	FieldOf   int

	// Its first result is an interface, whose Close does the same to this field.
	ResultClosePuts string
}

func (*summary) AFact() {}

// A view is a way in which a result shares memory with an argument.
type view uint8

const (
	noView      view = iota
	sameView         // the argument, perhaps appended to
	partView         // a subslice of it
	storageView      // the storage that it keeps for its next user
	wrapperView      // something that is of no use without it
	holderView       // something that has it in a field

	removedStorage // no view: storage that the argument kept until this call
)

// summaries finds the summary of any function that the package calls.
type summaries struct {
	pass     *analysis.Pass
	bodies   map[*types.Func]*ssa.Function // of the package's own functions
	inferred map[*types.Func]summary       // every answer so far, whatever its source
	reused   map[*types.Var]bool           // the package's reused fields; nil until they are found
}

// summarize infers and exports the summaries of a package's functions.
func summarize(pass *analysis.Pass, funcs []*ssa.Function) *summaries {
	s := &summaries{
		pass:     pass,
		bodies:   map[*types.Func]*ssa.Function{},
		inferred: map[*types.Func]summary{},
	}
	var declared []*types.Func
	for _, fn := range funcs {
		if obj, ok := fn.Object().(*types.Func); ok && len(fn.Blocks) > 0 {
			s.bodies[obj] = fn
			declared = append(declared, obj)
		}
	}
	// Inferring a view needs the reused fields, and finding those needs to know which
	// functions Put. So the summaries made during that search are incomplete, and are dropped.
	s.reused = s.findReusedFields(funcs)
	clear(s.inferred)
	for _, fn := range declared {
		if sum := s.of(fn); fn.Exported() && sum != (summary{}) {
			pass.ExportObjectFact(fn, &sum)
		}
	}
	return s
}

// of returns the summary of fn. That of a nil or unknown function is empty.
func (s *summaries) of(fn *types.Func) summary {
	if fn == nil {
		return summary{}
	}
	sum, ok := s.inferred[fn]
	if ok {
		return sum
	}
	s.inferred[fn] = sum // a recursive call sees an empty summary
	if sum, ok = knownSummaries[qualifiedName(fn)]; !ok {
		if body := s.bodies[fn]; body != nil {
			sum = s.infer(body)
		} else {
			s.pass.ImportObjectFact(fn, &sum)
		}
	}
	s.inferred[fn] = sum
	return sum
}

// ofCall returns the summary of a call's callee, and the arguments as the summary numbers them.
func (s *summaries) ofCall(call *ssa.CallCommon) (summary, []ssa.Value) {
	fn, args := callee(call)
	sum := s.of(fn)
	if call.IsInvoke() && fn.Name() == "Close" {
		sum.PutsField = s.fieldPutByClose(call.Value)
	}
	return sum, args
}

// infer works out the summary of a function from its body.
func (s *summaries) infer(fn *ssa.Function) (sum summary) {
	for i, param := range fn.Params {
		if how := s.inferRelease(param); how != noRelease {
			sum.Release, sum.Released = how, i
			continue
		}
		if s.reused == nil {
			continue
		}
		if sum.View == noView {
			if how := s.inferView(param); how != noView {
				sum.View, sum.Viewed = how, i
			}
		}
		if sum.PutsField == "" {
			if field := s.inferFieldPut(param); field != "" {
				sum.PutsField, sum.FieldOf = field, i
			}
		}
	}
	sum.Leases = s.forwardsLease(fn)
	sum.ResultClosePuts = s.inferResultClosePuts(fn)
	return sum
}
