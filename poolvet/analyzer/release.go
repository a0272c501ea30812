package analyzer

import "slices"

// This file executes the calls that give the object back.

// releasesObject reports whether releasing arg releases the object.
func (s *state) releasesObject(arg term, how release) bool {
	if how != putMany {
		return arg == object
	}
	return slices.ContainsFunc(s.cellsReachableFrom(arg), func(addr term) bool {
		return parent(addr) == arg && s.memory[addr].value == object
	}) || arg == object.atLeast(wrapper)
}

// release executes a call that gives the object back.
func (w *walker) release(s *state, call invocation, sum summary) []*state {
	site := releaseSite{call.instr, sum.Release, w.inDefer}
	if s.released.call != nil {
		if s.isGivenBack(object) {
			w.findings.putTwice(s.released, site)
			return nil
		}
		return []*state{s}
	}
	if s.handoff.instr != nil && sum.Release != discardLease {
		w.findings.handedOff(s.handoff, s.handedRef, site)
		return nil
	}
	after := []*state{s}
	switch sum.Release {
	case putMany:
		batch := call.args[sum.Released]
		s.forgetElements(batch)
		s.forget(func(t term) bool { return t == object.atLeast(wrapper) })
	case releaseBuffer:
		// One state follows the views taken so far, the other the Buffer's next use.
		next := s.clone()
		next.forgetStorage()
		after = append(after, next)
	}
	s.released, s.openLease = site, nil
	return after
}
