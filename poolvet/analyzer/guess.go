package analyzer

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// This file guesses from a function's name what its body would not prove. A wrong
// guess can only hide a finding.

// isGetter reports whether fn, by its name, only reads its one argument.
func isGetter(fn *types.Func) bool {
	if fn == nil || fn.Signature().Results().Len() != 1 || !hasUnderlying[*types.Basic](fn.Signature().Results().At(0).Type()) {
		return false
	}
	return hasPrefix(strings.ToLower(fn.Name()), "len", "cap", "size", "is", "has")
}

// endsProgramOrTest reports whether what follows a call of fn is of no interest: the
// program ends, or a test has failed. The SSA form already ends a path at a
// call that provably never returns, but a logger's Fatal is rarely provable.
func endsProgramOrTest(fn *types.Func) bool {
	if fn == nil {
		return false
	}
	if strings.HasPrefix(qualifiedName(fn), "testing.") && hasPrefix(fn.Name(), "Error", "Skip") {
		return fn.Name() != "Skipped"
	}
	return fn.Signature().Results().Len() == 0 && hasPrefix(fn.Name(), "Fatal", "Fail", "Panic")
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// looksLikeWait reports whether a call looks as if it waits for another goroutine.
func looksLikeWait(call *ssa.CallCommon) bool {
	fn, args := callee(call)
	if fn == nil {
		return builtinName(call) == "" && len(args) == 0 && typeName(call.Value.Type()) != "context.CancelFunc"
	}
	name := strings.ToLower(fn.Name())
	return strings.Contains(name, "wait") || hasPrefix(name, "join", "stop", "shutdown", "drain", "acquire") ||
		slices.ContainsFunc(args, func(arg ssa.Value) bool {
			t := withoutConversions(arg).Type()
			return hasUnderlying[*types.Chan](t) || typeName(pointee(t)) == "io.PipeReader"
		})
}
