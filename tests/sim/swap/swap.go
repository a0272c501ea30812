// Package swap rewrites Go source to run on package machine, for go build's -overlay
// flag. The files on disk stay as they are, so the library needs no hooks for the
// simulator, and there is no copy of it to go stale.
//
// There are three kinds of change, with a file for each: names such as sync.Mutex
// become the machine's, statements that concern goroutines and channels become calls,
// and each access to memory that may be shared becomes a step. Line directives keep
// every position as it is in the real source.
package swap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
)

const (
	module      = "github.com/percore/percore"
	machinePath = module + "/tests/sim/machine"
	machineName = "simulated" // in the rewritten files, where it must hide no other name
)

// Overlay rewrites some packages into dir, and returns the file for -overlay.
// replaced, which may be nil, has contents to use in place of some source files.
// They may import only what their packages already do.
func Overlay(dir string, replaced map[string][]byte, patterns ...string) (string, error) {
	mode := packages.NeedName | packages.NeedCompiledGoFiles | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	// Config.Overlay would do, but it type-checks every dependency from its source.
	parse := func(fset *token.FileSet, path string, source []byte) (*ast.File, error) {
		if other, ok := replaced[path]; ok {
			source = other
		}
		return parser.ParseFile(fset, path, source, parser.ParseComments)
	}
	loaded, err := packages.Load(&packages.Config{Mode: mode, ParseFile: parse}, patterns...)
	if err != nil {
		return "", err
	}
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return "", p.Errors[0]
		}
		for i, syntax := range p.Syntax {
			source, err := rewrite(p.Fset, p.TypesInfo, syntax)
			if err != nil {
				return "", err
			}
			name := filepath.Join(dir, strconv.Itoa(len(overlay.Replace))+".go")
			overlay.Replace[p.CompiledGoFiles[i]] = name
			if err := os.WriteFile(name, source, 0o600); err != nil {
				return "", err
			}
		}
	}
	text, err := json.Marshal(overlay)
	name := filepath.Join(dir, "overlay.json")
	return name, errors.Join(err, os.WriteFile(name, text, 0o600))
}

// A file is one that is being rewritten.
type file struct {
	fset *token.FileSet
	info *types.Info
	errs []error
}

func rewrite(fset *token.FileSet, info *types.Info, syntax *ast.File) ([]byte, error) {
	f := &file{fset: fset, info: info}

	// What to do with a node is decided on the way down, while its children are still
	// the ones that the type checker saw. It is done on the way up, once they are final.
	changes := map[ast.Node]func() ast.Node{}
	astutil.Apply(syntax, func(c *astutil.Cursor) bool {
		if name := f.swappedName(c); name != nil {
			c.Replace(name)
			return false
		}
		if change := f.concurrencyChange(c); change != nil {
			changes[c.Node()] = change
		} else if change := f.memoryChange(c); change != nil {
			changes[c.Node()] = change
		}
		return true
	}, func(c *astutil.Cursor) bool {
		if change := changes[c.Node()]; change != nil {
			c.Replace(change())
		}
		return true
	})

	for _, spec := range syntax.Imports {
		if !usesName(syntax, info.PkgNameOf(spec).Name()) {
			spec.Name = ast.NewIdent("_")
		}
	}
	astutil.AddNamedImport(fset, syntax, machineName, machinePath)
	syntax.Comments = nil // this leaves the declarations' own, with their directives

	var out bytes.Buffer
	f.errs = append(f.errs, (&printer.Config{Mode: printer.SourcePos | printer.RawFormat}).Fprint(&out, fset, syntax))
	fmt.Fprintf(&out, "\nvar _ %s.Time\n", machineName)
	for _, name := range uninitialisedVariables(syntax) {
		fmt.Fprintf(&out, "func init() { %s.ZeroForEachRun(&%s) }\n", machineName, name)
	}
	return out.Bytes(), errors.Join(f.errs...)
}

// refuse reports something that the machine would not see, or would get wrong.
func (f *file) refuse(n ast.Node, what string) {
	f.errs = append(f.errs, fmt.Errorf("%v: the simulator does not support %s; add it to tests/sim/swap", f.fset.Position(n.Pos()), what))
}

// usesName reports whether syntax still selects anything from a package.
func usesName(syntax *ast.File, name string) bool {
	for n := range ast.Preorder(syntax) {
		if s, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := s.X.(*ast.Ident); ok && id.Name == name {
				return true
			}
		}
	}
	return false
}

func uninitialisedVariables(syntax *ast.File) (names []string) {
	for _, d := range syntax.Decls {
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.VAR {
			for _, spec := range d.Specs {
				spec := spec.(*ast.ValueSpec)
				for _, name := range spec.Names {
					if spec.Values == nil && name.Name != "_" {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	return names
}

// machine returns a name of package machine, at the position of the node it replaces.
func machine(at ast.Node, name string) ast.Expr {
	return &ast.SelectorExpr{X: &ast.Ident{NamePos: at.Pos(), Name: machineName}, Sel: ast.NewIdent(name)}
}

func call(at ast.Node, name string, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: machine(at, name), Args: args}
}
