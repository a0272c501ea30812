package swap

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"
)

// memoryChange returns the change that makes a step of a load or store, or nil if the
// node is neither. For instance, s.n becomes (*Read(&s.n)).
func (f *file) memoryChange(c *astutil.Cursor) func() ast.Node {
	e, ok := c.Node().(ast.Expr)
	if !ok || !f.info.Types[e].Addressable() || !f.isBehindPointer(e) {
		return nil
	}
	if _, ok := f.info.TypeOf(e).Underlying().(*types.Array); ok {
		return nil // its elements are accessed one by one, and its length must stay a constant
	}
	access := "Read"
	switch parent := c.Parent().(type) {
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			return nil
		}
	case *ast.SelectorExpr:
		if _, ok := f.info.TypeOf(e).Underlying().(*types.Struct); ok {
			return nil // only the selected field is accessed
		}
	case *ast.IncDecStmt:
		access = "Update"
	case *ast.AssignStmt:
		if c.Name() == "Lhs" && parent.Tok == token.ASSIGN {
			access = "Write"
		} else if c.Name() == "Lhs" {
			access = "Update"
		}
	}
	return func() ast.Node {
		return &ast.ParenExpr{Lparen: e.Pos(), X: &ast.StarExpr{X: call(e, access, &ast.UnaryExpr{Op: token.AND, X: e})}}
	}
}

// isBehindPointer reports whether e is reached through a pointer or a slice, and so
// may be shared. Variables themselves are taken to be private, or never to change.
func (f *file) isBehindPointer(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.StarExpr:
		return true
	case *ast.SelectorExpr:
		s := f.info.Selections[e]
		return s != nil && (s.Indirect() || f.isBehindPointer(e.X))
	case *ast.IndexExpr:
		_, isArray := f.info.TypeOf(e.X).Underlying().(*types.Array)
		return !isArray || f.isBehindPointer(e.X)
	}
	return false
}
