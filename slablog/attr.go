package slablog

import (
	"log/slog"
	"strconv"
)

// appendAttr appends a, and reports whether it counts as a member of the group
// around it. A group in which nothing counts is left out.
//
// Whatever is written counts. So does a group that has no members at all, such
// as a LogValuer may return, although nothing is written for it. That is slog's
// rule, and the reason why its JSON sometimes has a "{}".
func (e *encoder) appendAttr(buf []byte, a *slog.Attr) (_ []byte, counts bool) {
	kind := a.Value.Kind()
	if kind == slog.KindLogValuer || e.replaceAttr != nil {
		return e.appendReplaced(buf, *a)
	}
	return e.appendResolved(buf, a, kind)
}

// appendAttrs appends attrs, and reports whether any of them counts.
func (e *encoder) appendAttrs(buf []byte, attrs []slog.Attr) (_ []byte, anyCounts bool) {
	for i := range attrs {
		var counts bool
		buf, counts = e.appendAttr(buf, &attrs[i])
		anyCounts = anyCounts || counts
	}
	return buf, anyCounts
}

// appendReplaced is appendAttr for an attribute that LogValue or ReplaceAttr
// may change.
func (e *encoder) appendReplaced(buf []byte, a slog.Attr) (_ []byte, counts bool) {
	kind := resolve(&a.Value)
	if e.replaceAttr != nil && kind != slog.KindGroup {
		groups := e.groups
		if e.inBuiltIns { // slog names no group here, even for the members of a source
			groups = nil
		}
		a = e.replaceAttr(groups, a)
		kind = resolve(&a.Value)
	}
	return e.appendResolved(buf, &a, kind)
}

// resolve replaces a LogValuer with its value, and returns v's kind. It spares
// other values the deferred call in Value.Resolve.
func resolve(v *slog.Value) slog.Kind {
	if kind := v.Kind(); kind != slog.KindLogValuer {
		return kind
	}
	*v = v.Resolve()
	return v.Kind()
}

// appendResolved is appendAttr for an attribute in its final form, whose value
// is of the given kind.
func (e *encoder) appendResolved(buf []byte, a *slog.Attr, kind slog.Kind) (_ []byte, counts bool) {
	switch {
	case kind == slog.KindGroup:
		return e.appendGroup(buf, a.Key, a.Value.Group())
	case kind == slog.KindAny:
		return e.appendAny(buf, a.Key, a.Value.Any())
	case e.format == jsonFormat:
		return e.appendJSONAttr(buf, a, kind), true
	}
	return e.appendTextAttr(buf, a, kind), true
}

// appendAny is appendAttr for a value that slog has no kind for.
func (e *encoder) appendAny(buf []byte, key string, value any) (_ []byte, counts bool) {
	switch value := value.(type) {
	case nil:
		if key == "" { // the zero Attr
			return buf, false
		}
	case *slog.Source:
		return e.appendSource(buf, key, value)
	case slog.Level:
		return e.appendString(e.appendKey(buf, key), describeLevel(value).name), true
	}
	return e.appendByMethods(e.appendKey(buf, key), value), true
}

// appendSource is appendAttr for a position in the source code. In JSON that is
// a group of the fields that are set, and they pass through ReplaceAttr.
func (e *encoder) appendSource(buf []byte, key string, s *slog.Source) (_ []byte, counts bool) {
	if s == nil || *s == (slog.Source{}) {
		return buf, false
	}
	if e.format == textFormat {
		e.scratch = strconv.AppendInt(append(append(e.scratch[:0], s.File...), ':'), int64(s.Line), 10)
		return e.appendString(e.appendKey(buf, key), asString(e.scratch)), true
	}
	fields := make([]slog.Attr, 0, 3)
	if s.Function != "" {
		fields = append(fields, slog.String("function", s.Function))
	}
	if s.File != "" {
		fields = append(fields, slog.String("file", s.File))
	}
	if s.Line != 0 {
		fields = append(fields, slog.Int("line", s.Line))
	}
	return e.appendGroup(buf, key, fields)
}

// appendGroup is appendAttr for a group. One with no name adds its members to
// the group around it.
func (e *encoder) appendGroup(buf []byte, name string, members []slog.Attr) (_ []byte, counts bool) {
	switch {
	case len(members) == 0:
		return buf, true
	case name == "":
		return e.appendAttrs(buf, members)
	}
	start, groups, prefix := len(buf), len(e.groups), len(e.prefix)
	buf, counts = e.appendAttrs(e.enterGroup(buf, name, false), members)
	e.groups, e.prefix = e.groups[:groups], e.prefix[:prefix]
	switch {
	case !counts:
		return buf[:start], false
	case e.format == jsonFormat:
		return closeJSONObject(buf), true
	}
	return buf, true
}

// enterGroups puts what follows inside h's groups.
func (e *encoder) enterGroups(buf []byte, h *Handler) []byte {
	for i, name := range h.groups {
		buf = e.enterGroup(buf, name, i < h.begun)
	}
	return buf
}

// enterGroup puts what follows inside the named group. If the group has begun,
// its opening is among a Handler's encoded attributes and is not written again.
func (e *encoder) enterGroup(buf []byte, name string, begun bool) []byte {
	if e.replaceAttr != nil {
		e.groups = append(e.groups, name)
	}
	if e.format == textFormat {
		e.prefix = append(append(e.prefix, name...), '.')
	} else if !begun {
		buf = append(appendJSONString(buf, name, ':'), '{')
	}
	return buf
}

// appendKey appends all that comes before an attribute's value.
func (e *encoder) appendKey(buf []byte, key string) []byte {
	if e.format == jsonFormat {
		return appendJSONString(buf, key, ':')
	}
	return e.appendTextKey(buf, key)
}

// appendString appends s as a value, and a separator.
func (e *encoder) appendString(buf []byte, s string) []byte {
	if e.format == jsonFormat {
		return appendJSONString(buf, s, ',')
	}
	return appendTextString(buf, s, ' ')
}

func isEmptyGroup(v slog.Value) bool { return v.Kind() == slog.KindGroup && len(v.Group()) == 0 }

func onlyEmptyGroups(attrs []slog.Attr) bool {
	for i := range attrs {
		if !isEmptyGroup(attrs[i].Value) {
			return false
		}
	}
	return true
}
