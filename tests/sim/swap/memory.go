package swap

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"
)

// memoryChange returns the change that makes a step of a load or store, or nil if the
// node is neither. For instance, s.n becomes (*Read(&s.n)).
//
// The loads of one expression happen together, after all its steps. So do the loads and
// stores of an assignment to several places.
func (f *file) memoryChange(c *astutil.Cursor) func() ast.Node {
	if s, ok := c.Node().(*ast.AssignStmt); ok && f.isSingleStore(s) {
		if _, inSelect := c.Parent().(*ast.CommClause); inSelect && c.Name() == "Comm" {
			f.refuse(s, "a case that receives into shared memory")
			return nil
		}
		return func() ast.Node { // At(&s.n).Store(x)
			place := call(s, "At", &ast.UnaryExpr{Op: token.AND, X: s.Lhs[0]})
			return &ast.ExprStmt{X: &ast.CallExpr{Fun: &ast.SelectorExpr{X: place, Sel: ast.NewIdent("Store")}, Args: s.Rhs}}
		}
	}
	e, ok := c.Node().(ast.Expr)
	if !ok || !f.mayBeShared(e) {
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
		switch {
		case c.Name() != "Lhs":
		case f.isSingleStore(parent):
			return nil
		case parent.Tok == token.ASSIGN:
			access = "Write"
		default:
			access = "Update"
		}
	}
	return func() ast.Node {
		return &ast.ParenExpr{Lparen: e.Pos(), X: &ast.StarExpr{X: call(e, access, &ast.UnaryExpr{Op: token.AND, X: e})}}
	}
}

func (f *file) isSingleStore(s *ast.AssignStmt) bool {
	return s.Tok == token.ASSIGN && len(s.Lhs) == 1 && f.mayBeShared(s.Lhs[0])
}

// mayBeShared reports whether e is in a variable of the package, or is reached through a
// pointer or a slice. A function's own variables are taken to be private.
func (f *file) mayBeShared(e ast.Expr) bool {
	if !f.info.Types[e].Addressable() {
		return false
	}
	switch e := e.(type) {
	case *ast.Ident:
		v, ok := f.info.Uses[e].(*types.Var)
		return ok && v.Kind() == types.PackageVar
	case *ast.StarExpr:
		return true
	case *ast.SelectorExpr:
		s := f.info.Selections[e]
		return s != nil && (s.Indirect() || f.mayBeShared(e.X))
	case *ast.IndexExpr:
		_, isArray := f.info.TypeOf(e.X).Underlying().(*types.Array)
		return !isArray || f.mayBeShared(e.X)
	}
	return false
}
