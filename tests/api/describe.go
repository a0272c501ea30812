package main

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// describe returns the sorted lines of a package's API, in the manner of the files
// in Go's own api directory. Names that a caller cannot depend on are left out:
// parameters have none, and type parameters are $0, $1 and so on.
func describe(pkg *types.Package) []string {
	d := describer{pkg: pkg, seen: map[*types.TypeName]bool{}}
	d.add("package %s", pkg.Name())
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.text(obj.Type()), obj.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.text(obj.Type()))
		case *types.Func:
			d.add("func %s%s%s", name, d.typeParams(obj.Signature().TypeParams()), d.signature(obj))
		case *types.TypeName:
			d.declare(obj)
		}
	}
	slices.Sort(d.lines)
	return slices.Compact(d.lines)
}

type describer struct {
	pkg   *types.Package
	seen  map[*types.TypeName]bool
	lines []string
}

func (d *describer) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

// declare adds a type's own line, and those of its fields and methods.
func (d *describer) declare(obj *types.TypeName) {
	if d.seen[obj] {
		return
	}
	d.seen[obj] = true
	name := obj.Name()
	if obj.Pkg() != d.pkg {
		name = obj.Pkg().Path() + "." + name
	}
	if alias, ok := obj.Type().(*types.Alias); ok {
		d.add("type %s%s = %s", name, d.typeParams(alias.TypeParams()), d.text(alias.Rhs()))
		return
	}
	named := obj.Type().(*types.Named)
	head := "type " + name + d.typeParams(named.TypeParams())
	switch under := named.Underlying().(type) {
	case *types.Interface:
		// The methods share a line, because adding one breaks every implementation.
		d.add("%s %s", head, d.text(under))
		return
	case *types.Struct:
		d.add("%s struct", head)
		d.fields(head+" struct", under, map[*types.Struct]bool{})
	default:
		d.add("%s %s", head, d.text(under))
	}
	// A generic type is comparable if it is so with comparable arguments.
	if types.Comparable(instantiate(named, func(int) types.Type { return types.Typ[types.Int] })) {
		d.add("%s is comparable", head)
	}
	d.methods(instantiate(named, placeholder))
}

// fields adds the exported fields, with those that an unexported embedded struct
// promotes. It includes their tags, which are the keys of a user's JSON.
func (d *describer) fields(head string, s *types.Struct, visited map[*types.Struct]bool) {
	visited[s] = true
	for i := range s.NumFields() {
		field, tag := s.Field(i), ""
		if s.Tag(i) != "" {
			tag = " `" + s.Tag(i) + "`"
		}
		switch {
		case field.Exported() && field.Embedded():
			d.add("%s, embedded %s%s", head, d.text(field.Type()), tag)
		case field.Exported():
			d.add("%s, %s %s%s", head, field.Name(), d.text(field.Type()), tag)
		case field.Embedded():
			t := field.Type()
			if pointer, ok := t.(*types.Pointer); ok {
				t = pointer.Elem()
			}
			if inner, ok := t.Underlying().(*types.Struct); ok && !visited[inner] {
				d.fields(head+", promoted", inner, visited)
			}
		}
	}
}

// methods adds the exported methods of t and *t, promoted ones too.
func (d *describer) methods(t types.Type) {
	pointer, ofValue := types.NewPointer(t), types.NewMethodSet(t)
	for selection := range types.NewMethodSet(pointer).Methods() {
		method, receiver := selection.Obj().(*types.Func), t
		if !method.Exported() {
			continue
		}
		if ofValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = pointer
		}
		d.add("method (%s) %s%s", d.text(receiver), method.Name(), d.signature(method))
	}
}

func (d *describer) signature(f *types.Func) string {
	return strings.TrimPrefix(d.text(f.Type()), "func")
}

func (d *describer) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for param := range list.TypeParams() {
		params = append(params, d.text(param)+" "+d.text(param.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (d *describer) text(t types.Type) string {
	return types.TypeString(d.normalise(t), types.RelativeTo(d.pkg))
}

// normalise returns t without the names of its parameters and type parameters.
func (d *describer) normalise(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return types.NewPointer(d.normalise(t.Elem()))
	case *types.Slice:
		return types.NewSlice(d.normalise(t.Elem()))
	case *types.Array:
		return types.NewArray(d.normalise(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), d.normalise(t.Elem()))
	case *types.Map:
		return types.NewMap(d.normalise(t.Key()), d.normalise(t.Elem()))
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, d.unnamed(t.Params()), d.unnamed(t.Results()), t.Variadic())
	case *types.Interface:
		if !t.IsMethodSet() || t.NumMethods() == 0 {
			return t
		}
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(token.NoPos, m.Pkg(), m.Name(), d.normalise(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil)
	case *types.TypeParam:
		return placeholder(t.Index())
	case *types.Alias:
		d.declareIfHidden(t.Obj())
	case *types.Named:
		d.declareIfHidden(t.Obj())
		if args := t.TypeArgs(); args.Len() > 0 {
			return instantiate(t.Origin(), func(i int) types.Type { return d.normalise(args.At(i)) })
		}
	}
	return t
}

// declareIfHidden declares a type that the API mentions but a user cannot name.
// Its fields and methods can be used all the same.
func (d *describer) declareIfHidden(obj *types.TypeName) {
	if obj.Pkg() != nil && (!obj.Exported() || strings.Contains(obj.Pkg().Path()+"/", "/internal/")) {
		d.declare(obj)
	}
}

func (d *describer) unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", d.normalise(v.Type())))
	}
	return types.NewTuple(vars...)
}

// placeholder returns a type that prints as the type parameter with that index.
func placeholder(index int) types.Type {
	return types.NewNamed(types.NewTypeName(token.NoPos, nil, fmt.Sprint("$", index), nil), types.Typ[types.Int], nil)
}

// instantiate returns t with arg(i) for its ith type parameter, whatever the constraints.
func instantiate(t *types.Named, arg func(i int) types.Type) types.Type {
	if t.TypeParams().Len() == 0 {
		return t
	}
	args := make([]types.Type, t.TypeParams().Len())
	for i := range args {
		args[i] = arg(i)
	}
	instance, _ := types.Instantiate(nil, t, args, false) // only validation can fail
	return instance
}
