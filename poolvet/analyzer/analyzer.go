// Package analyzer provides the [Analyzer] behind the poolvet command.
package analyzer

// The analysis has two steps. First every function gets a summary, so that a
// wrapper around Put counts as a Put (summary.go, fields.go, known.go). Then
// each function that gives something back is executed symbolically, following
// one object at a time (walk.go). Wherever knowledge runs out, the walk forgets
// the reference, so doubt costs a missed finding and not a false one.

import (
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/buildssa"
)

const doc = `report misuse of pooled objects

For sync.Pool and the pools of percore, poolvet follows the control flow of
each function and reports:

  - a use of an object, or of a view of its memory, after its Put or Release;
  - a second Put of an object, deferred calls included;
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
