package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"testing"
)

// apiOf returns the API of a package p with these declarations.
func apiOf(t *testing.T, declarations string) api {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("m/sub/p", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return api{"sub/p": describe(pkg)}
}

// record returns a directory whose baseline is a.
func record(t *testing.T, a api) string {
	t.Helper()
	dir := t.TempDir()
	if err := update(dir, a); err != nil {
		t.Fatal(err)
	}
	return dir
}

func says(err error, message string) bool {
	return err != nil && strings.Contains(err.Error(), message)
}

type change struct{ before, after string }

func TestBreakFailsAndCannotBeRecorded(t *testing.T) {
	for name, c := range map[string]change{
		"function removed":     {"func F() {}", ""},
		"parameter":            {"func F(int) {}", "func F(int64) {}"},
		"variadic":             {"func F(...int) {}", "func F([]int) {}"},
		"result":               {"func F() {}", "func F() error { return nil }"},
		"function to variable": {"func F() {}", "var F func()"},
		"variable's type":      {"var V chan int", "var V <-chan int"},
		"constant's value":     {"const C = 1", "const C = 2"},
		"constant's type":      {"const C = 1", "const C int = 1"},
		"long constant":        {`const C = "` + strings.Repeat("x", 99) + `a"`, `const C = "` + strings.Repeat("x", 99) + `b"`},
		"underlying type":      {"type T int", "type T uint"},
		"alias to definition":  {"type T = int", "type T int"},
		"field removed":        {"type T struct{ A, B int }", "type T struct{ A int }"},
		"field's type":         {"type T struct{ A func(int) }", "type T struct{ A func(uint) }"},
		"field's tag":          {"type T struct{ A int `json:\"a\"` }", "type T struct{ A int `json:\"b\"` }"},
		"field not embedded":   {"type E int; type T struct{ E }", "type E int; type T struct{ E E }"},
		"promoted field":       {"type e struct{ *e; A int }; type T struct{ *e }", "type e struct{}; type T struct{ *e }"},
		"promoted method":      {"type e int; func (e) M() {}; type T struct{ e }", "type e int; type T struct{ e }"},
		"not comparable":       {"type T struct{ a int }", "type T struct{ a []int }"},
		"generic, likewise":    {"type T[E any] struct{ a E }", "type T[E any] struct{ a []E }"},
		"pointer receiver":     {"type T int; func (T) M() {}", "type T int; func (*T) M() {}"},
		"generic method":       {"type T[K, V any] int; func (T[K, V]) M(K) {}", "type T[K, V any] int; func (T[K, V]) M(V) {}"},
		"type's constraint":    {"type T[E any] int", "type T[E comparable] int"},
		"function's, likewise": {"func F[E ~int | ~uint]() {}", "func F[E ~int]() {}"},
		"type parameter added": {"type T[E any] int", "type T[E, F any] int"},
		"type argument":        {"type T[E any] int; var V T[int]", "type T[E any] int; var V T[uint]"},
		"interface grows":      {"type I interface{ A() }", "type I interface{ A(); B() }"},
		"interface is sealed":  {"type I interface{ A() }", "type I interface{ A(); b() }"},
		"embedded one grows":   {"type e interface{}; type I interface{ e; A() }", "type e interface{ B() }; type I interface{ e; A() }"},
		"hidden type's method": {"type h int; func (h) M() {}; var V h", "type h int; var V h"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := apiOf(t, c.before), apiOf(t, c.after)
			dir := record(t, before)
			if err := check(dir, after); !says(err, breakMessage) {
				t.Errorf("check: got %v, want a break", err)
			}
			if err := update(dir, after); !says(err, breakMessage) {
				t.Errorf("update: got %v, want a break", err)
			}
			if err := check(dir, before); err != nil {
				t.Errorf("the refused update changed the baseline: %v", err)
			}
		})
	}
}

func TestRemovedPackageIsABreak(t *testing.T) {
	if err := check(record(t, apiOf(t, "")), api{}); !says(err, breakMessage+"\n\tsub/p: package p") {
		t.Errorf("got %v, want a break that names the package", err)
	}
}

func TestAdditionFailsUntilItIsRecorded(t *testing.T) {
	for name, c := range map[string]change{
		"function":       {"", "func F() {}"},
		"field":          {"type T struct{ A int }", "type T struct{ A, B int }"},
		"method":         {"type T int", "type T int; func (T) M() {}"},
		"now comparable": {"type T struct{ a []int }", "type T struct{ a int }"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, after := record(t, apiOf(t, c.before)), apiOf(t, c.after)
			if err := check(dir, after); !says(err, additionMessage) || says(err, breakMessage) {
				t.Errorf("got %v, want only an addition", err)
			}
			if err := update(dir, after); err != nil {
				t.Fatal(err)
			}
			if err := check(dir, after); err != nil {
				t.Errorf("after the update: %v", err)
			}
		})
	}
}

func TestPrivateChangeLeavesTheLinesAlone(t *testing.T) {
	for name, c := range map[string]change{
		"unexported names":      {"type T struct{ a int }", "type T struct{ b bool }; func (T) m() {}; func f() {}"},
		"parameters' names":     {"func F(a func(b int)) (c error) { return }", "func F(x func(y int)) error { return nil }"},
		"in an interface":       {"type I interface{ M(a int) }", "type I interface{ M(b int) }"},
		"type parameters' name": {"type T[A any] struct{ F *T[A] }; func (T[A]) M(A) {}", "type T[B any] struct{ F *T[B] }; func (T[C]) M(C) {}"},
	} {
		if before, after := apiOf(t, c.before), apiOf(t, c.after); !reflect.DeepEqual(before, after) {
			t.Errorf("%s: %q became %q", name, before, after)
		}
	}
}
