package analyzer

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has the questions about a function's control-flow graph.

// endsIn reports whether a block's last instruction is a T.
func endsIn[T ssa.Instruction](b *ssa.BasicBlock) bool {
	_, ok := b.Instrs[len(b.Instrs)-1].(T)
	return ok
}

// reachableFrom returns the blocks that can run after b.
func reachableFrom(b *ssa.BasicBlock) []*ssa.BasicBlock {
	return reachableAvoiding(b, nil)
}

// reachableAvoiding returns the blocks that can run after b and before avoid.
func reachableAvoiding(b, avoid *ssa.BasicBlock) []*ssa.BasicBlock {
	seen := make([]bool, len(b.Parent().Blocks))
	found := []*ssa.BasicBlock{b}
	// found is also the queue: the successors of found[:i] are in it. b starts out
	// unseen, so it is in the result only if a loop leads back to it.
	for i := 0; i < len(found); i++ {
		for _, next := range found[i].Succs {
			if next != avoid && !seen[next.Index] {
				seen[next.Index] = true
				found = append(found, next)
			}
		}
	}
	return found[1:]
}

// canFollow reports whether later can run after earlier, in the same function.
func canFollow(later, earlier ssa.Instruction) bool {
	b := earlier.Block()
	return later.Block() == b && slices.Index(b.Instrs, later) > slices.Index(b.Instrs, earlier) ||
		slices.Contains(reachableFrom(b), later.Block())
}

// testAtEnd returns the comparison that a block branches on, or nil.
func testAtEnd(b *ssa.BasicBlock) *ssa.BinOp {
	branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If)
	if !ok {
		return nil
	}
	test, _ := branch.Cond.(*ssa.BinOp)
	return test
}

// blockOf returns the block that computes t, if t is the result of an instruction.
func blockOf(t term) *ssa.BasicBlock {
	if instr, ok := t.(ssa.Instruction); ok {
		return instr.Block()
	}
	return nil
}
