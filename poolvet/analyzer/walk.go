package analyzer

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The walk executes a function on terms. It starts with a state that follows no
// object, and forks a state for each value that might be given back. Where
// paths meet, states that treat their object alike are merged, and keep the
// facts that they share. So "if pooled { Put(b) }" is remembered at a later
// "if !pooled", while unrelated branches do not multiply the states. This is
// the property simulation of Das, Lerner and Seigle's ESP (PLDI 2002).

// Paths beyond these limits go unchecked.
const (
	maxSteps           = 500_000 // instructions executed for one function
	maxStatesPerObject = 32      // states for one object at one block
	maxDepth           = 4       // function literals entered at once
)

type walker struct {
	*summaries
	findings *findings
	pooled   []types.Type // of the values that the function gives back
	stack    []*ssa.Function
	steps    int
	inDefer  bool
}

// An exit is a state at a return statement.
type exit struct {
	*state
	ret *ssa.Return
}

// walk checks one function.
func walk(fn *ssa.Function, summaries *summaries, findings *findings) {
	w := &walker{summaries: summaries, findings: findings}
	if w.findPooledTypes(fn); len(w.pooled) == 0 || len(fn.Blocks) == 0 {
		return
	}
	start := newState()
	states := []*state{start}
	for _, param := range fn.Params {
		states = append(states, w.forkToFollow(start, param)...)
	}
	for _, exit := range w.run(fn, states) {
		w.checkResults(exit)
		w.checkPathEnd(exit.state, exit.ret)
	}
}

// findPooledTypes lists the types that an object may have on its way to a release.
func (w *walker) findPooledTypes(fn *ssa.Function) {
	add := func(t types.Type) {
		if !w.isPooled(t) && (isReference(t) || typeName(t) == leaseType) {
			w.pooled = append(w.pooled, t)
		}
	}
	funcs := withLiterals(fn)
	for call := range instructions[ssa.CallInstruction](funcs...) {
		sum, args := w.ofCall(call.Common())
		if sum.PutsField != "" {
			add(args[sum.FieldOf].Type())
		}
		switch {
		case sum.Fills != 0 && hasLeases(args[sum.Fills].Type()):
			if slice, ok := args[sum.Fills].Type().Underlying().(*types.Slice); ok {
				add(slice.Elem())
			}
		case sum.Leases:
			add(call.Common().Signature().Results().At(0).Type())
		case sum.Release == putMany:
			if slice, ok := args[sum.Released].Type().Underlying().(*types.Slice); ok {
				add(slice.Elem())
			}
		case sum.Release != noRelease:
			add(args[sum.Released].Type())
			add(withoutConversions(args[sum.Released]).Type())
		}
	}
	if len(w.pooled) == 0 {
		return
	}
	for instr := range instructions[ssa.Instruction](funcs...) {
		if v, ok := instr.(ssa.Value); ok && conversionOperand(v) != nil && w.isPooled(v.Type()) {
			add(conversionOperand(v).Type())
			add(withoutConversions(v).Type())
		}
	}
}

func (w *walker) isPooled(t types.Type) bool {
	return slices.ContainsFunc(w.pooled, func(pooled types.Type) bool { return types.Identical(t, pooled) })
}

// forkToFollow returns a fork of s that takes v for the object, if v is a new value
// that might be given back.
func (w *walker) forkToFollow(s *state, v ssa.Value) []*state {
	if s.origin != nil || conversionOperand(v) != nil || !w.isPooled(v.Type()) {
		return nil
	}
	t := s.eval(v)
	_, isLoad := t.(loaded)
	_, isField := v.(*ssa.FieldAddr)
	if isNull, _ := s.truthOf(equal{t, nilTerm}); isNull || t != v && !isLoad && !isField {
		return nil
	}
	fork := s.clone()
	fork.origin, fork.values[v] = v, object
	if isLoad {
		fork.memory[parent(t)] = cell{value: object}
	} else if isField {
		fork.fieldAddress = t
	}
	return []*state{fork}
}

// run executes fn from the given states until nothing changes.
func (w *walker) run(fn *ssa.Function, states []*state) (exits []exit) {
	w.stack = append(w.stack, fn)
	defer func() { w.stack = w.stack[:len(w.stack)-1] }()

	arrived := make([][]*state, len(fn.Blocks))
	pending := make([][]*state, len(fn.Blocks))
	pending[0] = states
	for w.steps < maxSteps {
		i := slices.IndexFunc(pending, func(states []*state) bool { return len(states) > 0 })
		if i < 0 {
			break
		}
		block, s := fn.Blocks[i], pending[i][0].clone()
		pending[i] = pending[i][1:]
		for _, s := range w.runBlock(block, s) {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
				exits = append(exits, exit{s, ret})
			}
			for n, next := range block.Succs {
				if s := w.takeEdge(s, block, n); s != nil {
					changed := addOrMerge(&arrived[next.Index], s)
					if changed != nil && !slices.Contains(pending[next.Index], changed) {
						pending[next.Index] = append(pending[next.Index], changed)
					}
				}
			}
		}
	}
	return exits
}

// addOrMerge adds s to a set of states, and returns the member that is new or has
// changed, if any.
func addOrMerge(set *[]*state, s *state) *state {
	variants := 0
	for _, member := range *set {
		if member.agreesOnObject(s) {
			return ifElse(member.merge(s), member, nil)
		}
		if member.origin == s.origin {
			variants++
		}
	}
	if variants == maxStatesPerObject {
		return nil
	}
	*set = append(*set, s)
	return s
}

func (w *walker) runBlock(block *ssa.BasicBlock, s *state) []*state {
	states := []*state{s}
	for _, instr := range block.Instrs {
		var next []*state
		for _, s := range states {
			w.steps++
			for _, s := range w.step(s, instr) {
				next = append(next, s)
				if v, ok := instr.(ssa.Value); ok {
					next = append(next, w.forkToFollow(s, v)...)
				}
			}
		}
		states = next
	}
	return states
}

// takeEdge returns the state on entry to the nth successor of a block, or nil
// if s cannot go there or has nothing left to find.
func (w *walker) takeEdge(s *state, from *ssa.BasicBlock, n int) *state {
	s = s.clone()
	if branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If); ok {
		cond, want := s.eval(branch.Cond), n == 0
		if holds, ok := s.truthOf(cond); ok && holds != want {
			return nil
		}
		s.assume(cond, want)
		if want && !w.enterSelectCase(s, branch) {
			return nil
		}
	}

	if s.hasOpenBatch() && slices.ContainsFunc(from.Succs, func(b *ssa.BasicBlock) bool { return w.loopEndsLeases(b, s.openLease) }) {
		s.openLease = nil
	}

	to := from.Succs[n]
	phis := map[ssa.Value]term{}
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			phis[phi] = s.constantIfKnown(s.eval(phi.Edges[slices.Index(to.Preds, from)]))
		}
	}
	maps.DeleteFunc(s.values, func(v ssa.Value, _ term) bool {
		b := blockOf(v)
		return b != nil && b.Parent() == to.Parent() && (b == to || !b.Dominates(to))
	})
	maps.Copy(s.values, phis)
	if to.Dominates(from) {
		if s.released.call != nil && isLastIteration(s.released.call.Block(), to) {
			return nil
		}
		s.forgetResultsOf(func(b *ssa.BasicBlock) bool { return b.Parent() == to.Parent() && to.Dominates(b) })
		if s.released.call != nil && !slices.ContainsFunc(reachableFrom(to), endsIn[*ssa.Return]) {
			w.checkStores(s) // an endless loop has no later chance
		}
	}
	if s.origin != nil && !s.holdsObject() {
		w.checkPathEnd(s, nil)
		return nil
	}
	return s
}
