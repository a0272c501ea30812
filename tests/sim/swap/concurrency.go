package swap

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
)

// concurrencyChange returns the change for a go or select statement, a send or a
// receive, and otherwise nil.
func (f *file) concurrencyChange(c *astutil.Cursor) func() ast.Node {
	switch n := c.Node().(type) {
	case *ast.GoStmt: // its function and arguments are evaluated at once
		name := "Go"
		if len(n.Call.Args) > 0 {
			name += strconv.Itoa(len(n.Call.Args))
		}
		return func() ast.Node {
			return &ast.ExprStmt{X: call(n, name, append([]ast.Expr{n.Call.Fun}, n.Call.Args...)...)}
		}
	case *ast.SendStmt:
		return func() ast.Node { return &ast.ExprStmt{X: call(n, "Send", n.Chan, n.Value)} }
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return func() ast.Node { return call(n, "Receive", n.X) }
		}
	case *ast.SelectStmt:
		return func() ast.Node { return f.selectAsSwitch(n) }
	case *ast.RangeStmt:
		if _, ok := f.info.TypeOf(n.X).Underlying().(*types.Chan); ok {
			f.refuse(n, "a range over a channel")
		}
	}
	return nil
}

// selectAsSwitch rewrites a select whose sends and receives have become calls:
//
//	select {                  switch choice := Select(false, Sending(a, 1), Receiving(b)); choice.Index {
//	case Send(a, 1):          case 0:
//	case v := Receive(b):     case 1: v := Received(b, choice)
//	}                         default: panic(choice) }
//
// Without a default, a switch could not be the last statement of a function.
func (f *file) selectAsSwitch(n *ast.SelectStmt) ast.Node {
	choice := ast.NewIdent(machineName + "Choice")
	var cases []ast.Expr
	hasDefault := false
	for i, stmt := range n.Body.List {
		comm := stmt.(*ast.CommClause)
		clause := &ast.CaseClause{Case: comm.Case, Colon: comm.Colon, Body: comm.Body}
		n.Body.List[i] = clause
		var operation *ast.CallExpr
		switch s := comm.Comm.(type) {
		case nil:
			hasDefault = true
			continue
		case *ast.ExprStmt:
			operation = s.X.(*ast.CallExpr)
		case *ast.AssignStmt:
			operation = s.Rhs[0].(*ast.CallExpr)
			if _, ok := operation.Args[0].(*ast.Ident); !ok {
				f.refuse(s, "a case that assigns from a channel which is not a variable")
			}
			s.Rhs[0] = call(s, "Received", operation.Args[0], choice)
			clause.Body = append([]ast.Stmt{s}, clause.Body...)
		}
		clause.List = []ast.Expr{&ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(len(cases))}}
		if len(operation.Args) == 1 {
			cases = append(cases, call(n, "Receiving", operation.Args...))
		} else {
			cases = append(cases, call(n, "Sending", operation.Args...))
		}
	}
	if !hasDefault {
		unreachable := &ast.ExprStmt{X: &ast.CallExpr{Fun: ast.NewIdent("panic"), Args: []ast.Expr{choice}}}
		n.Body.List = append(n.Body.List, &ast.CaseClause{Body: []ast.Stmt{unreachable}})
	}
	args := append([]ast.Expr{ast.NewIdent(strconv.FormatBool(hasDefault))}, cases...)
	return &ast.SwitchStmt{
		Switch: n.Select,
		Init:   &ast.AssignStmt{Lhs: []ast.Expr{choice}, Tok: token.DEFINE, Rhs: []ast.Expr{call(n, "Select", args...)}},
		Tag:    &ast.SelectorExpr{X: choice, Sel: ast.NewIdent("Index")},
		Body:   n.Body,
	}
}
