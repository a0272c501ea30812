package analyzer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file infers whether a function's first result is a view of one of its
// parameters, by tracing the result back through the function's instructions.
//
// A result that is the parameter, or a piece of it, must be so at every return:
// a function that only sometimes returns its argument usually tells its caller
// which it did. A getter needs only one return that yields reused storage. Its
// other returns are defaults and special cases, which the caller cannot tell
// apart and so cannot rely on. The exception is a getter that chooses to copy,
// by a bool parameter or otherwise: it is trusted to choose well.

// inferView returns how a function's first result shares memory with param.
func (s *summaries) inferView(param *ssa.Parameter) view {
	fn := param.Parent()
	results := fn.Signature.Results()
	if results.Len() == 0 || !canBeView(results.At(0).Type()) || !isReference(param.Type()) && !isString(param.Type()) {
		return noView
	}
	t := tracer{s, param, map[ssa.Value]source{}}
	var all source
	for ret := range instructions[*ssa.Return](fn) {
		if ret.Block() != fn.Recover {
			all = all.or(t.trace(ret.Results[0]))
		}
	}
	switch {
	case all.removed:
		return removedStorage
	case !all.fromParam:
		return noView
	case !all.fromElsewhere:
		return all.view
	case all.view == storageView && !all.copied && !slices.ContainsFunc(fn.Params, isBoolParam):
		return storageView
	}
	return noView
}

// canBeView reports whether a result of type t is worth tracing. A string can
// be a view by way of package unsafe.
func canBeView(t types.Type) bool {
	return hasUnderlying[*types.Slice](t) || hasUnderlying[*types.Pointer](t) || isString(t)
}

func isBoolParam(param *ssa.Parameter) bool {
	return types.Identical(param.Type().Underlying(), types.Typ[types.Bool])
}

// A source says where a value's memory comes from, over all paths. The zero
// source is that of nil, which adds nothing to the others.
type source struct {
	fromParam     bool // on some path it is a view of the parameter,
	view          view // and this is the most distant kind of view among them
	fromElsewhere bool // on some path it is other memory
	copied        bool // on some path it is a copy, made on purpose
	removed       bool // on some path it is storage that the parameter no longer has
}

var elsewhere = source{fromElsewhere: true}

// or returns the source of a value that is one of two.
func (a source) or(b source) source {
	return source{
		a.fromParam || b.fromParam, max(a.view, b.view),
		a.fromElsewhere || b.fromElsewhere, a.copied || b.copied, a.removed || b.removed,
	}
}

// through returns the source of the given kind of view of a value.
func (a source) through(kind view) source {
	if a.fromParam || !a.fromElsewhere {
		a.view = max(a.view, kind)
	}
	return a
}

// A tracer finds the sources of the values in one function.
type tracer struct {
	*summaries
	param *ssa.Parameter
	seen  map[ssa.Value]source
}

func (t tracer) trace(v ssa.Value) source {
	v = withoutConversions(v)
	from, ok := t.seen[v]
	if !ok {
		t.seen[v] = source{} // a loop that leads back to v adds nothing
		from = t.traceOperands(v)
		t.seen[v] = from
	}
	return from
}

func (t tracer) traceOperands(v ssa.Value) source {
	switch v := v.(type) {
	case *ssa.Const:
		if v.IsNil() || constantTerm(v) == otherConstant(`""`) {
			return source{}
		}
	case *ssa.Parameter:
		if v == t.param {
			return source{fromParam: true, view: sameView}
		}
	case *ssa.Phi:
		var all source
		for _, edge := range v.Edges {
			all = all.or(t.trace(edge))
		}
		return all
	case *ssa.MakeSlice:
		return source{fromElsewhere: true, copied: true}
	case *ssa.Slice:
		if !forcesCopy(v) {
			return t.trace(v.X).through(ifElse(keepsStart(v), sameView, partView))
		}
	case *ssa.FieldAddr:
		return t.traceInside(v.X, partView)
	case *ssa.IndexAddr:
		return t.traceInside(v.X, partView)
	case *ssa.UnOp:
		if loadedFrom(v) != nil {
			return t.traceLoad(v)
		}
	case *ssa.Extract:
		if v.Index == 0 {
			return t.trace(v.Tuple)
		}
	case *ssa.Call:
		return t.traceCall(v)
	}
	return elsewhere
}

// traceInside returns the source of memory that lies in, or belongs to, outer.
// The fields of a reader or a holder are its own, and no view of what it refers to.
func (t tracer) traceInside(outer ssa.Value, kind view) source {
	if from := t.trace(outer); from.view < wrapperView {
		return from.through(kind)
	}
	return elsewhere
}

func (t tracer) traceLoad(load *ssa.UnOp) source {
	switch addr := withoutUnsafeCasts(load.X).(type) {
	case *ssa.Alloc:
		// A result kept in a variable while deferred calls run, or *(*string)(unsafe.Pointer(&b)).
		if value := storedIn(addr, load); value != nil {
			return t.trace(value).through(ifElse(addr == load.X, sameView, partView))
		}
	case *ssa.Parameter: // a pooled *[]T
		if hasUnderlying[*types.Slice](pointee(addr.Type())) && !assignsThrough(addr) {
			return t.trace(addr).through(storageView)
		}
	case *ssa.FieldAddr:
		if !t.isReusedField(addr) {
			break
		}
		outer := addr.X
		if variable, ok := outer.(*ssa.Alloc); ok {
			// A copy of a struct, as in a range loop, shares the original's storage.
			if outer = loadedFrom(storedIn(variable, load)); outer == nil {
				break
			}
		}
		from := t.traceInside(outer, storageView)
		if from.fromParam && isReplacedAfter(load) {
			return source{fromElsewhere: true, removed: true}
		}
		return from
	}
	return elsewhere
}

func (t tracer) traceCall(call *ssa.Call) source {
	fn, args := callee(call.Common())
	switch builtinName(call.Common()) {
	case "append":
		from := t.trace(args[0])
		if !from.fromParam && t.trace(args[1]).fromParam {
			from.fromElsewhere, from.copied = true, true
		}
		if isNil(args[0]) {
			from.fromElsewhere = true
		}
		return from
	case "String", "Slice", "SliceData", "StringData": // of package unsafe
		return t.trace(args[0]).through(partView)
	}
	switch sum := t.of(fn); {
	case sum.View == removedStorage:
		return source{fromElsewhere: true, removed: t.trace(args[sum.Viewed]).fromParam}
	case sum.View != noView:
		return t.trace(args[sum.Viewed]).through(sum.View)
	}
	// A helper that is given a view, and returns no view of it, has made a copy.
	return source{fromElsewhere: true, copied: len(args) == 1 && hasUnderlying[*types.Slice](args[0].Type()) && t.trace(args[0]).fromParam}
}

// forcesCopy reports whether a slice is cut as in b[:0:0] or b[:n:n] only to be
// appended to, which is how one asks append for a new array.
func forcesCopy(slice *ssa.Slice) bool {
	if slice.Max == nil || !sameLength(slice.High, slice.Max) {
		return false
	}
	return !slices.ContainsFunc(*slice.Referrers(), func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		return !ok || builtinName(call.Common()) != "append"
	})
}

// sameLength reports whether two bounds may be meant as equal. Each mention of a constant
// or of len(b) is a value of its own, so only two constants can be told apart.
func sameLength(a, b ssa.Value) bool {
	x, xIsConstant := a.(*ssa.Const)
	y, yIsConstant := b.(*ssa.Const)
	return xIsConstant == yIsConstant && (!xIsConstant || x.Int64() == y.Int64())
}
