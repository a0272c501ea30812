package analyzer

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/ssa"
)

// This file leads from instructions back to the source, for a finding's position
// and for the names in its message.

// positioned is the part of an ssa.Instruction that says where it is.
type positioned interface {
	Pos() token.Pos
	Block() *ssa.BasicBlock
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
