package slablog

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/pool"
)

// A format is the syntax of a record.
type format uint8

const (
	jsonFormat format = iota
	textFormat
	formats // how many there are
)

const (
	// Most records fit a new encoder's buffer.
	firstBufferSize = 1 << 10
	// A record under 16 KiB must not allocate, and append may have grown the
	// buffer to twice that. An encoder with more than this is not kept, so that
	// one huge record does not hold its memory for ever.
	maxKeptBytes = 64 << 10

	// Room for a trace id and a few more, before ContextAttrs has been seen.
	firstContextAttrs = 8
	// An attribute takes four bytes or more, so no more fit in 16 KiB.
	maxContextAttrs = 4 << 10
)

// An encoder is the working memory for one record, or one call of WithAttrs.
//
// Its methods take the bytes so far and return them with more appended. These
// rules hold between any two attributes:
//
//   - Every attribute is followed by its separator: a comma in JSON, a space in
//     text. Whatever ends a group or the record overwrites the last separator.
//     So nothing needs to know whether it comes first, encoded attributes can
//     be joined as they are, and cutting the buffer short undoes an empty group.
//   - groups and prefix describe the groups that are open. Leaving a group
//     restores both, whether or not it had members.
//
// One goroutine owns an encoder from getEncoder to release. The program's own
// code runs in between and may log, which takes another encoder. If that code
// panics, release is never reached, so a half-used encoder is never reused.
type encoder struct {
	*settings
	buf []byte // empty; the memory that the record starts in

	groups     []string // the open groups, for ReplaceAttr; kept only if there is one
	prefix     []byte   // in text, the open groups' names, each with a dot after it
	inBuiltIns bool     // the time, level, source or message is being written

	// The record's time has its own cache, so that time attributes do not evict it.
	recordTime, attrTime timeCache

	fromContext []slog.Attr   // empty; lent to ContextAttrs
	scratch     scratch       // one value, as the standard library formats it
	marshaler   *json.Encoder // writes to scratch; made when first needed

	_ proc.Pad // other processors write to the encoders next to this one
}

var encoders = pool.Pool[*encoder]{New: func() *encoder {
	return &encoder{buf: make([]byte, 0, firstBufferSize), groups: []string{}}
}}

func getEncoder(s *settings) *encoder {
	e := encoders.Get()
	e.settings = s
	return e
}

// release gives e back. buf is what e.buf has grown into.
func (e *encoder) release(buf []byte) {
	if max(cap(buf), cap(e.scratch), cap(e.prefix)) > maxKeptBytes {
		return
	}
	if cap(buf) > cap(e.buf) {
		e.buf = buf[:0]
	}
	e.settings, e.groups, e.prefix = nil, e.groups[:0], e.prefix[:0]
	encoders.Put(e)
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
		buf, _ = e.appendReplaced(buf, slog.Time(slog.TimeKey, t))
	}
	buf, _ = e.appendReplaced(buf, slog.Attr{Key: slog.LevelKey, Value: describeLevel(level).value})
	if e.addSource {
		source := callSiteOf(pc).source // a copy, since ReplaceAttr may change it
		buf, _ = e.appendReplaced(buf, slog.Any(slog.SourceKey, &source))
	}
	buf, _ = e.appendReplaced(buf, slog.String(slog.MessageKey, msg))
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
	buf, _ = e.appendAttrs(buf, attrs)

	// attrs may be the program's own slice, so it is neither cleared nor kept.
	if n := min(len(attrs), maxContextAttrs); n > cap(e.fromContext) {
		e.fromContext = make([]slog.Attr, 0, n)
	} else {
		clear(e.fromContext[:n])
	}
	return buf
}
