package slablog

import (
	"encoding/json"
	"log/slog"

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

	// Where the record's own attributes start, and where the groups that begin
	// for their sake do. endRecord takes those groups back if they stay empty.
	firstAttr, firstNewGroup int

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
