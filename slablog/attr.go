package slablog

import (
	"log/slog"
	"strconv"
	"unsafe"
)

// appendAttrs appends attrs. It may append nothing: the zero Attr is left out,
// and so is a group of which no member is written.
func (e *encoder) appendAttrs(buf []byte, attrs []slog.Attr) []byte {
	switch {
	case e.replaceAttr != nil:
		for i := range attrs {
			buf = e.appendReplaced(buf, attrs[i])
		}
		return buf
	case e.format == jsonFormat:
		return e.appendJSONAttrs(buf, attrs)
	}
	return e.appendTextAttrs(buf, attrs)
}

// appendReplaced appends what LogValue and ReplaceAttr make of a.
func (e *encoder) appendReplaced(buf []byte, a slog.Attr) []byte {
	if kind := resolve(&a.Value); kind != slog.KindGroup && e.replaceAttr != nil {
		groups := e.groups
		if e.inBuiltIns { // slog names no group here, even for the members of a source
			groups = nil
		}
		a = e.replaceAttr(groups, a)
		resolve(&a.Value)
	}
	if e.format == jsonFormat {
		return e.appendJSONAttrs(buf, sliceOf(&a))
	}
	return e.appendTextAttrs(buf, sliceOf(&a))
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

// appendCompound appends an attribute whose value is not a simple one, such as
// a string or a number, that each format writes by itself.
func (e *encoder) appendCompound(buf []byte, a *slog.Attr, kind slog.Kind) []byte {
	switch kind {
	case slog.KindGroup:
		return e.appendGroup(buf, a.Key, a.Value.Group())
	case slog.KindLogValuer:
		return e.appendReplaced(buf, *a)
	}
	value := a.Value.Any()
	switch value := value.(type) {
	case nil:
		if a.Key == "" { // the zero Attr
			return buf
		}
		return append(e.appendKey(buf, a.Key), encodedNil[e.format]...)
	case *slog.Source:
		return e.appendSource(buf, a.Key, value)
	case slog.Level:
		return e.appendString(e.appendKey(buf, a.Key), describeLevel(value).name)
	}
	return e.appendByMethods(e.appendKey(buf, a.Key), value)
}

// encodedNil is a nil value and its separator. A nil error makes that common.
var encodedNil = [formats]string{jsonFormat: "null,", textFormat: "<nil> "}

// appendSource appends a position in the source code. In JSON that is a group
// of the fields that are set, and they pass through ReplaceAttr.
func (e *encoder) appendSource(buf []byte, key string, s *slog.Source) []byte {
	if s == nil || *s == (slog.Source{}) {
		return buf
	}
	if e.format == textFormat {
		e.scratch = strconv.AppendInt(append(append(e.scratch[:0], s.File...), ':'), int64(s.Line), 10)
		return e.appendString(e.appendKey(buf, key), asString(e.scratch))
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

// appendGroup appends a group. One with no name adds its members to the group
// around it.
func (e *encoder) appendGroup(buf []byte, name string, members []slog.Attr) []byte {
	if name == "" {
		return e.appendAttrs(buf, members)
	}
	start, groups, prefix := len(buf), len(e.groups), len(e.prefix)
	buf = e.enterGroup(buf, name, false)
	firstMember := len(buf)
	buf = e.appendAttrs(buf, members)
	e.groups, e.prefix = e.groups[:groups], e.prefix[:prefix]
	switch {
	case len(buf) == firstMember:
		return buf[:start]
	case e.format == jsonFormat:
		return closeJSONObject(buf)
	}
	return buf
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
		buf = append(appendJSONKey(buf, name), '{')
	}
	return buf
}

// appendKey appends all that comes before an attribute's value.
func (e *encoder) appendKey(buf []byte, key string) []byte {
	if e.format == jsonFormat {
		return appendJSONKey(buf, key)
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

// sliceOf returns a slice of just *a, without the cost of a copy.
func sliceOf(a *slog.Attr) []slog.Attr { return unsafe.Slice(a, 1) }
