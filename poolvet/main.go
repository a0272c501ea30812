// Poolvet reports misuse of pooled objects: a use after Put, a second Put, a
// reference that outlives the Put, and a Lease that is never ended. It
// understands sync.Pool and the pools of percore.
//
// Usage:
//
//	poolvet ./...
//	go vet -vettool="$(which poolvet)" ./...
//
// To add it to another driver, import
// [github.com/percore/percore/poolvet/analyzer].
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/percore/percore/poolvet/analyzer"
)

func main() { singlechecker.Main(analyzer.Analyzer) }
