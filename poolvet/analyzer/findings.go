package analyzer

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/ssa"
)

// positioned is the part of an ssa.Instruction that says where it is.
type positioned interface {
	Pos() token.Pos
	Block() *ssa.BasicBlock
}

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

func (f *findings) escapes(at positioned, verb string, r ref, site releaseSite) {
	f.add(position(at), site, "%s is %s, but %s gives it back", f.subject(r, site), verb, f.describe(site))
}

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

func (f *findings) ignored(pos token.Pos) bool {
	file := f.file(pos)
	if file == nil {
		return false
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if !strings.HasPrefix(comment.Text, "//poolvet:ignore") {
				continue
			}
			if line := f.line(comment.Pos()); line == f.line(pos) || line == f.line(pos)-1 && f.standsAlone(file, comment) {
				return true
			}
		}
	}
	return false
}

// standsAlone reports whether no code precedes a comment on its line.
func (f *findings) standsAlone(file *ast.File, comment *ast.Comment) bool {
	for node := range ast.Preorder(file) {
		if node.Pos() < comment.Pos() && f.line(node.Pos()) == f.line(comment.Pos()) {
			return false
		}
	}
	return true
}

// describe names a release, as in "the deferred Put at line 12".
func (f *findings) describe(site releaseSite) string {
	fn, _ := callee(site.call.Common())
	return fmt.Sprintf("the %s%s at line %d", ifElse(site.deferred, "deferred ", ""), fn.Name(), f.line(position(site.call)))
}

// subject names r after the expression that a release gives back.
func (f *findings) subject(r ref, site releaseSite) string {
	sum, _ := f.summaries.ofCall(site.call.Common())
	name := f.argumentName(site, sum.Released)
	switch {
	case site.how == putMany:
		name = "an element of " + name
	case site.how == releaseLease && r.storage:
		return "the value of " + name
	}
	switch {
	case r == object:
		return name
	case r.distance >= wrapper && !r.storage:
		return "a reference to " + name
	}
	return "a view of " + name
}

// argumentName returns the source text of a call's argument number n.
func (f *findings) argumentName(site releaseSite, n int) string {
	if arg := f.argumentExpr(site, n); arg != nil {
		return types.ExprString(arg)
	}
	return "the object"
}

// argumentExpr returns a call's argument number n, counted from the receiver and
// without a slicing or an & around it, or nil.
func (f *findings) argumentExpr(site releaseSite, n int) ast.Expr {
	lparen := site.call.Common().Pos()
	file := f.file(lparen)
	if file == nil {
		return nil
	}
	path, _ := astutil.PathEnclosingInterval(file, lparen, lparen+1)
	call, ok := path[0].(*ast.CallExpr)
	if !ok {
		return nil
	}
	_, args := callee(site.call.Common())
	var arg ast.Expr
	if i := n - max(0, len(args)-len(call.Args)); i >= 0 && i < len(call.Args) {
		arg = call.Args[i]
	} else if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		arg = method.X
	}
	switch e := arg.(type) {
	case *ast.SliceExpr:
		return e.X
	case *ast.UnaryExpr:
		return e.X
	}
	return arg
}

func (f *findings) file(pos token.Pos) *ast.File {
	for _, file := range f.pass.Files {
		if file.FileStart <= pos && pos < file.FileEnd {
			return file
		}
	}
	return nil
}

func (f *findings) line(pos token.Pos) int { return f.pass.Fset.Position(pos).Line }

// position returns where an instruction is. One that the source only implies
// gets the position of an operand or a neighbor, or the end of its function.
func position(at positioned) token.Pos {
	if at.Pos().IsValid() {
		return at.Pos()
	}
	fn := at.Block().Parent()
	if _, returns := at.(*ssa.Return); returns && fn.Syntax() != nil {
		return fn.Syntax().End() - 1
	}
	instr, ok := at.(ssa.Instruction)
	if !ok {
		return fn.Pos()
	}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil && blockOf(*operand) == at.Block() && (*operand).Pos().IsValid() {
			return (*operand).Pos()
		}
	}
	for _, next := range at.Block().Instrs[slices.Index(at.Block().Instrs, instr):] {
		if next.Pos().IsValid() {
			return next.Pos()
		}
	}
	return fn.Pos()
}
