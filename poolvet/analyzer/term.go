package analyzer

import (
	"go/constant"

	"golang.org/x/tools/go/ssa"
)

// A term is what the walk knows of a value. It is one of the types below, or an
// ssa.Value, which stands for whatever that instruction produced last.
//
// The walk takes equal terms, other than nonNilTerm, for equal values. For refs that is
// an approximation: b[1:] and b[2:] have the same one.
type term any

type (
	number        int64
	otherConstant string // any other constant

	field struct { // the address of a field, or a variable that a closure captured
		of    term
		index int
	}
	element struct{ of, index term } // the address of an element; of some element if index is nil
	loaded  struct{ from term }      // what an address holds, when the walk saw no store to it

	getterResult struct { // len, cap or the result of a getter
		of   term
		name string
	}
	equal struct{ x, y term }
	less  struct{ x, y term }
	not   struct{ x term }
)

const (
	trueTerm     = otherConstant("true")
	falseTerm    = otherConstant("false")
	nilTerm      = otherConstant("nil")     // also the zero value of a struct
	nonNilTerm   = otherConstant("not nil") // all that is still known of some value
	leaseSuccess = otherConstant("success") // the nil error that came with the lease being followed
)

// A ref is a term that shares memory with the object being followed.
type ref struct {
	distance distance
	storage  bool // with the storage that the object keeps, not with the object itself
}

// A distance says how directly a ref shares the memory. The order matters: from
// wrapper on, the value has memory of its own, and only points to the object.
type distance uint8

const (
	whole   distance = iota // the object or its storage itself
	part                    // a subslice or an inner pointer
	wrapper                 // a reader over it, or a slice of such references: using one uses it
	holder                  // a struct that has it in a field, and may never look
)

// The two refs from which all others are derived.
var (
	object  = ref{}
	storage = ref{storage: true}
)

// atLeast returns r, moved out to the given distance if it is nearer.
func (r ref) atLeast(distance distance) ref {
	r.distance = max(r.distance, distance)
	return r
}

// refOf returns the reference that t is, or is an address inside.
func refOf(t term) (ref, bool) {
	switch t := t.(type) {
	case ref:
		return t, true
	case field, element:
		r, ok := refOf(parent(t))
		return r.atLeast(part), ok
	}
	return ref{}, false
}

func isRef(t term) bool {
	_, ok := refOf(t)
	return ok
}

// parent returns the term that t was selected or loaded from, or nil.
func parent(t term) term {
	switch t := t.(type) {
	case field:
		return t.of
	case element:
		return t.of
	case loaded:
		return t.from
	}
	return nil
}

// root returns the start of the chain of selections and loads that leads to t.
func root(t term) term {
	for parent(t) != nil {
		t = parent(t)
	}
	return t
}

// isReachedFrom reports whether t is base, or is reached from it.
func isReachedFrom(t, base term) bool {
	for ; t != nil; t = parent(t) {
		if t == base {
			return true
		}
	}
	return false
}

// containsTerm reports whether t, or any term inside it, matches.
func containsTerm(t term, match func(term) bool) bool {
	if t == nil {
		return false
	}
	var x, y term
	switch t := t.(type) {
	case field, loaded:
		x = parent(t)
	case element:
		x, y = t.of, t.index
	case getterResult:
		x = t.of
	case not:
		x = t.x
	case equal:
		x, y = t.x, t.y
	case less:
		x, y = t.x, t.y
	}
	return match(t) || containsTerm(x, match) || containsTerm(y, match)
}

// constantTerm returns the term for a constant.
func constantTerm(c *ssa.Const) term {
	if c.Value == nil {
		return nilTerm
	}
	if c.Value.Kind() == constant.Int {
		if n, exact := constant.Int64Val(c.Value); exact {
			return number(n)
		}
	}
	return otherConstant(c.Value.ExactString())
}
