package analyzer_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/percore/percore/poolvet/analyzer"
)

// The cases are a module that imports the library from this checkout, so they
// cannot drift from its API. One run loads the standard library only once.
func TestCases(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), analyzer.Analyzer,
		"./after", "./escape", "./wrappers", "./correct", "./percore", "./lease", "./getters", "./closers")
}
