package analyzer

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The walk executes a function on terms. It keeps these invariants:
//
//   - A state follows at most one object, and never changes to another. The walk
//     starts with a state that follows none, and forks it at each value that might
//     be given back (follow.go).
//   - What a state knows is true of every path that it stands for. Code that
//     cannot keep a piece of knowledge true must drop it (forget.go).
//   - Where paths meet, two states are merged only if they agree on everything
//     about the object, and they keep only the conditions that they share
//     (merge.go). So "if pooled { Put(b) }" is remembered at a later "if !pooled",
//     while unrelated branches do not multiply the states.
//   - A function that takes a state may change it. Whoever needs the old one
//     clones it first. A function that returns states returns those that go on:
//     none if the path has ended, as it does at its first finding.
//
// This is the property simulation of Das, Lerner and Seigle's ESP (PLDI 2002).

// Paths beyond these limits go unchecked.
const (
	maxSteps           = 500_000 // instructions executed for one function
	maxStatesPerObject = 32      // states for one object at one block
	maxDepth           = 4       // function literals entered at once
)

// A walker checks one function, with the function literals that it runs.
type walker struct {
	*summaries
	findings *findings
	pooled   []types.Type    // of the values that are worth following
	stack    []*ssa.Function // the function, then the literals being run, innermost last
	steps    int             // instructions executed so far, over all states
	inDefer  bool            // a deferred call is running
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

// run executes fn from the given states until nothing changes, and returns the
// states at its return statements.
func (w *walker) run(fn *ssa.Function, states []*state) (exits []exit) {
	w.stack = append(w.stack, fn)
	defer func() { w.stack = w.stack[:len(w.stack)-1] }()

	// arrived holds the states that have come to the start of each block, no two of
	// which agree on the object. pending holds those that the block has not yet run
	// in their present form. A state in arrived changes only by losing knowledge, and
	// is then pending again, so loops come to rest. The block runs on a clone.
	//
	// The lowest block goes first. That tends to let branches merge before the code
	// after them runs, which saves steps.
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

// runBlock executes a block from s, and returns the states at its end.
func (w *walker) runBlock(block *ssa.BasicBlock, s *state) []*state {
	states := []*state{s}
	// Every member of states has run all the instructions before instr, and no other.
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
	// All phis are evaluated before any is assigned, since one may read another. A
	// value that the next block cannot name is dropped, or it would keep states apart.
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
	if to.Dominates(from) { // a loop comes round
		if s.released.call != nil && isLastIteration(s.released.call.Block(), to) {
			return nil
		}
		s.forgetResultsOf(func(b *ssa.BasicBlock) bool { return b.Parent() == to.Parent() && to.Dominates(b) })
		if s.released.call != nil && !slices.ContainsFunc(reachableFrom(to), endsIn[*ssa.Return]) {
			w.checkStores(s) // the loop never returns, so no return will check them
		}
	}
	if s.origin != nil && !s.holdsObject() {
		w.checkPathEnd(s, nil)
		return nil
	}
	return s
}
