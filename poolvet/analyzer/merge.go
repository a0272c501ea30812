package analyzer

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file joins the states of paths that meet. A merge never drops a reference
// to the object: states that differ in one stay apart.

// addOrMerge adds s to a set of states, and returns the member that is new or has
// changed, if any. It drops s if the set has maxStatesPerObject states for its object.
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

// agreesOnObject reports whether two states agree on everything about the object: its
// history, where the references to it are, and the deferred calls, which may release it.
func (s *state) agreesOnObject(other *state) bool {
	return s.objectHistory == other.objectHistory &&
		slices.EqualFunc(s.deferred, other.deferred, invocation.equal) &&
		s.refsAlsoIn(other) && other.refsAlsoIn(s)
}

// refsAlsoIn reports whether other has each of the references of s, in the same place.
func (s *state) refsAlsoIn(other *state) bool {
	for v, t := range s.values {
		if isRef(t) && other.values[v] != t {
			return false
		}
	}
	for addr, c := range s.memory {
		if isRef(c.value) && other.memory[addr] != c {
			return false
		}
	}
	return true
}

// merge keeps in s what also holds in other, and reports whether s changed.
func (s *state) merge(other *state) (changed bool) {
	// A cell stays if both have it. Two different terms may still be known to be the
	// same constant, as a flag is that both paths have tested.
	for addr, c := range s.memory {
		theirs, ok := other.memory[addr]
		if theirs == c {
			continue
		}
		if common := s.constantIfKnown(c.value); ok && common == other.constantIfKnown(theirs.value) {
			s.memory[addr] = cell{value: common}
		} else {
			delete(s.memory, addr)
		}
		changed = changed || s.memory[addr] != c
	}
	size := len(s.values) + len(s.conditions)
	maps.DeleteFunc(s.values, func(v ssa.Value, t term) bool { return other.values[v] != t })
	maps.DeleteFunc(s.conditions, func(t term, holds bool) bool {
		theirs, ok := other.conditions[t]
		return !ok || theirs != holds
	})
	return changed || len(s.values)+len(s.conditions) < size
}
