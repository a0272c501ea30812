package slablog

import (
	"context"
	"log/slog"
	"time"
)

// beginRecord returns all of a record that comes before its own attributes.
func (e *encoder) beginRecord(ctx context.Context, h *Handler, t time.Time, level slog.Level, msg string, pc uintptr) []byte {
	buf := e.buf
	if c := &e.recordTime; e.plainJSON() && !e.addSource && isCommon(level) && c.holds(t) && !t.IsZero() {
		// This is appendBuiltIns for the usual record, with one call in place of five.
		buf = appendFraction(c.seconds.appendTo(append(buf, `{"time":"`...)), uint32(t.Nanosecond()))
		buf = jsonAfterTime[level-lowestCommonLevel].appendTo(append(c.appendZone(buf), '"', ','))
		buf = appendJSONString(buf, msg, ',')
	} else {
		buf = e.appendBuiltIns(buf, t, level, msg, pc)
	}
	if e.contextAttrs != nil {
		buf = e.appendContextAttrs(ctx, buf)
	}
	if len(h.attrs) > 0 {
		buf = append(buf, h.attrs...)
	}
	e.firstNewGroup = len(buf)
	buf = e.enterGroups(buf, h)
	e.firstAttr = len(buf)
	return buf
}

// endRecord closes h's groups and the line.
func (e *encoder) endRecord(buf []byte, h *Handler) []byte {
	open := len(h.groups)
	if len(buf) == e.firstAttr {
		buf, open = buf[:e.firstNewGroup], h.begun
	}
	if e.format == jsonFormat {
		for range 1 + open {
			buf = closeJSONObject(buf)
		}
	}
	if len(buf) == 0 { // text from which ReplaceAttr removed everything
		return append(buf, '\n')
	}
	buf[len(buf)-1] = '\n' // in place of the last separator
	return buf
}

// appendBuiltIns starts a record with its time, level, source and message.
func (e *encoder) appendBuiltIns(buf []byte, t time.Time, level slog.Level, msg string, pc uintptr) []byte {
	if e.replaceAttr != nil {
		return e.appendReplacedBuiltIns(buf, t, level, msg, pc)
	}
	switch {
	case e.format == jsonFormat && t.IsZero():
		buf = append(buf, '{')
	case e.format == jsonFormat:
		buf = e.recordTime.appendJSON(append(buf, `{"time":`...), t)
	case !t.IsZero():
		buf = e.recordTime.appendText(append(buf, "time="...), t)
	}
	buf = append(buf, describeLevel(level).encoded[e.format]...)
	if e.addSource {
		buf = append(buf, callSiteOf(pc).encoded[e.format]...)
	}
	if e.format == jsonFormat {
		return appendJSONString(append(buf, `"msg":`...), msg, ',')
	}
	return appendTextString(append(buf, "msg="...), msg, ' ')
}

// appendReplacedBuiltIns is appendBuiltIns by way of ReplaceAttr.
func (e *encoder) appendReplacedBuiltIns(buf []byte, t time.Time, level slog.Level, msg string, pc uintptr) []byte {
	if e.format == jsonFormat {
		buf = append(buf, '{')
	}
	e.inBuiltIns = true
	if !t.IsZero() {
		buf = e.appendReplaced(buf, slog.Time(slog.TimeKey, t))
	}
	buf = e.appendReplaced(buf, slog.Attr{Key: slog.LevelKey, Value: describeLevel(level).value})
	if e.addSource {
		source := callSiteOf(pc).source // a copy, since ReplaceAttr may change it
		buf = e.appendReplaced(buf, slog.Any(slog.SourceKey, &source))
	}
	buf = e.appendReplaced(buf, slog.String(slog.MessageKey, msg))
	e.inBuiltIns = false
	return buf
}

// appendContextAttrs appends what the ContextAttrs option finds in ctx.
func (e *encoder) appendContextAttrs(ctx context.Context, buf []byte) []byte {
	if ctx == nil {
		ctx = context.Background()
	}
	if e.fromContext == nil {
		e.fromContext = make([]slog.Attr, 0, firstContextAttrs)
	}
	attrs := e.contextAttrs(ctx, e.fromContext)
	buf = e.appendAttrs(buf, attrs)

	// attrs may be the program's own slice, so it is neither cleared nor kept.
	if n := min(len(attrs), maxContextAttrs); n > cap(e.fromContext) {
		e.fromContext = make([]slog.Attr, 0, n)
	} else {
		clear(e.fromContext[:n])
	}
	return buf
}
