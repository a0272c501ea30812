package analyzer

// callBuiltin executes a call of a built-in function. len and cap read only the
// slice header, so they are no use of the object.
func (w *walker) callBuiltin(s *state, call invocation, name string) []*state {
	args := call.instr.Common().Args
	if name == "cap" || name == "len" {
		s.setCallResult(call, 0, getterResult{call.args[0], name})
		return []*state{s}
	}
	for i, arg := range call.args {
		if r, _ := refOf(arg); r.distance >= wrapper || name == "delete" && i == 1 {
			continue // the reference is only copied or compared, and the object is not read
		}
		if !w.checkUse(s, call.instr, arg) {
			return nil
		}
	}
	switch name {
	case "append":
		r, ok := refOf(call.args[0])
		if added, holds := s.refIn(call.args[1]); !ok && holds && added.distance >= wrapper {
			// The result refers to the object if an added element does. Appending bytes or
			// values that are copied out of the object makes no reference.
			r, ok = added, true
			if c, only := s.memory[element{call.args[1], number(0)}].value.(ref); only && c.distance < holder {
				r.distance = wrapper
			}
		}
		s.handOnLease(call.args[1])
		if isVariadicList(args[1]) {
			s.forgetChangeableThrough(call.args[1])
		}
		if ok {
			s.setCallResult(call, 0, r)
		}
	case "delete", "clear":
		s.forgetElements(call.args[0])
	case "String", "Slice", "SliceData", "StringData", "Add": // of package unsafe
		if r, ok := refOf(call.args[0]); ok {
			s.setCallResult(call, 0, r.atLeast(part))
		}
	}
	return []*state{s}
}
