package analyzer

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// findings words the diagnostics of a package, and keeps one for each position.
type findings struct {
	summaries *summaries
	pass      *analysis.Pass
	byPos     map[token.Pos]analysis.Diagnostic
}

func newFindings(summaries *summaries) *findings {
	return &findings{summaries, summaries.pass, map[token.Pos]analysis.Diagnostic{}}
}

func (f *findings) usedAfter(at positioned, r ref, site releaseSite) {
	f.add(position(at), site, "%s is used after %s", f.subject(r, site), f.describe(site))
}

func (f *findings) putTwice(first, second releaseSite) {
	f.twice(first, second, func(at releaseSite) string { return f.subject(object, at) })
}

func (f *findings) fieldPutTwice(first, second releaseSite) {
	f.twice(first, second, func(at releaseSite) string {
		sum, _ := f.summaries.ofCall(at.call.Common())
		return f.argumentName(at, sum.FieldOf) + "." + sum.PutsField
	})
}

// twice reports two Puts at one of them. subject names what was Put, as that one spells it.
func (f *findings) twice(first, second releaseSite, subject func(releaseSite) string) {
	// A deferred call is usually right, and the other one the mistake.
	at, other := second, first
	if second.deferred && !first.deferred {
		at, other = first, second
	}
	how := fmt.Sprintf("by %s and again by %s", f.describe(first), f.describe(second))
	if first == second {
		how = f.describe(first) + " runs more than once"
	}
	f.add(position(at.call), other, "%s is put back twice: %s", subject(at), how)
}

func (f *findings) returned(ret *ssa.Return, r ref, site releaseSite) {
	f.escapes(ret, "returned", r, site)
}

func (f *findings) stored(store ssa.Instruction, r ref, site releaseSite) {
	f.escapes(store, "stored", r, site)
}

func (f *findings) handedOff(h handoff, r ref, site releaseSite) {
	f.escapes(h.instr, h.verb, r, site)
}

// escapes reports a reference that leaves the function, in the way that verb says.
func (f *findings) escapes(at positioned, verb string, r ref, site releaseSite) {
	f.add(position(at), site, "%s is %s, but %s gives it back", f.subject(r, site), verb, f.describe(site))
}

// neverEnded reports a lease that is still open at ret, or that is lost before any
// return if ret is nil.
func (f *findings) neverEnded(get *ssa.Call, ret *ssa.Return) {
	if strings.HasSuffix(f.pass.Fset.File(get.Pos()).Name(), "_test.go") && !usesFirstResult(get) {
		return // a test that expects an error, or drains the pool
	}
	where := "before it is lost"
	if ret != nil {
		where = fmt.Sprintf("on the path that returns at line %d", f.line(position(ret)))
	}
	format := "the Lease taken at line %d gets no Release or Discard %s"
	if isBatchGet(get) {
		format = "the Leases taken at line %d get no Release or Discard %s"
	}
	if _, ok := f.byPos[get.Pos()]; !ok {
		f.byPos[get.Pos()] = analysis.Diagnostic{
			Pos:     get.Pos(),
			Message: fmt.Sprintf(format, f.line(get.Pos()), where),
		}
	}
}

func usesFirstResult(call *ssa.Call) bool {
	return slices.ContainsFunc(*call.Referrers(), func(instr ssa.Instruction) bool {
		result, ok := instr.(*ssa.Extract)
		return ok && result.Index == 0 && len(*result.Referrers()) > 0
	})
}

// add records a finding, unless one at pos already blames an earlier call.
func (f *findings) add(pos token.Pos, site releaseSite, format string, args ...any) {
	related := position(site.call)
	if old, ok := f.byPos[pos]; ok && (old.Related == nil || old.Related[0].Pos <= related) {
		return
	}
	f.byPos[pos] = analysis.Diagnostic{
		Pos:     pos,
		Message: fmt.Sprintf(format, args...),
		Related: []analysis.RelatedInformation{{Pos: related, Message: "given back here"}},
	}
}

// report passes on the findings that no comment silences, in source order.
func (f *findings) report() {
	for _, pos := range slices.Sorted(maps.Keys(f.byPos)) {
		if !f.ignored(pos) {
			f.pass.Report(f.byPos[pos])
		}
	}
}
