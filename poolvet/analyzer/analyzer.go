// Package analyzer provides the [Analyzer] behind the poolvet command.
package analyzer

import (
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/buildssa"
)

// The analysis of a package has two steps.
//
// First every function gets a summary of what it does with pooled objects
// (summary.go). Summaries are listed in known.go, or inferred from the function's
// body by the infer*.go files and reusedfields.go. They reach other packages as
// facts of the analysis framework.
//
// Then each function that gives something back, or takes a lease, is walked: executed
// on symbols in place of values, following one object at a time (walk.go). As a rule
// the walk forgets a reference when its knowledge runs out, so that doubt costs a
// missed finding and not a false one.
//
// These words are used throughout:
//
//   - The object is the one pooled value that a state follows.
//   - Its storage is the memory that it keeps for its next user, such as the
//     bytes of a bytes.Buffer.
//   - A view is a value that shares memory with the object or its storage.
//   - To release the object, or give it back, is to Put it or to end its lease.
//   - A term is the symbol for a value (term.go). A ref is the term for the
//     object or for a view.
//   - A state is all that is known at one point of some paths (state.go).

const doc = `report misuse of pooled objects

For sync.Pool and the pools of percore, poolvet follows the control flow of
each function and reports:

  - a use of an object, or of a view of its memory, after its Put or Release;
  - a second Put of an object, deferred calls included, and a second call of a
    method such as Close that Puts a field and does not clear it;
  - an object or view that is returned, stored, sent or handed to a goroutine
    although the function gives it back;
  - a Lease that some path neither ends nor hands on.

A comment "//poolvet:ignore reason" at the end of a line, or alone on the line
before it, silences the findings on that line.`

// Analyzer reports misuse of objects from sync.Pool and the pools of percore.
var Analyzer = &analysis.Analyzer{
	Name:      "poolvet",
	Doc:       doc,
	URL:       "https://pkg.go.dev/github.com/percore/percore/poolvet",
	Requires:  []*analysis.Analyzer{buildssa.Analyzer},
	FactTypes: []analysis.Fact{new(summary), new(reusedField)},
	Run:       run,
}

func run(pass *analysis.Pass) (any, error) {
	funcs := sourceFuncs(pass.ResultOf[buildssa.Analyzer].(*buildssa.SSA))
	summaries := summarize(pass, funcs)
	findings := newFindings(summaries)
	for _, fn := range funcs {
		walk(fn, summaries, findings)
	}
	findings.report()
	return nil, nil
}
