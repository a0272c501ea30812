package slablog

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/percore/percore/internal/proc"
)

// Every handler derived from one of slog's shares its mutex. So a Handler
// borrows an encoder, which has a slog handler of its own, for each record.
//
// No encoder has seen a Handler's WithAttrs calls, and they cannot be replayed:
// their values may have changed since. The Handler keeps them encoded instead.
// The encoder logs a mark where they start and, if they leave groups open,
// another where they end. Then it swaps in the real bytes. For
// With("a", 1).WithGroup("g").With("b", 2).Info("hi", "c", 3):
//
//	slog writes  {"msg":"hi",MARK,"g":{MARK,"c":3}}
//	scope.attrs              "a":1,"g":{"b":2
//	the record   {"msg":"hi","a":1,"g":{"b":2,"c":3}}
//
// Like a MIME boundary, the mark is random so that no data contains it. It is
// never written out, so nobody can learn it. A rare first byte makes it quick
// to find.
var (
	markText  = "~" + strconv.FormatUint(rand.Uint64()|1<<63, 36)
	markBytes = []byte(markText)
	mark      = slog.String(markText, markText)
)

// An encoder keeps no more scratch space than this after an unusual record.
const (
	maxKeptBytes = 16 << 10
	maxKeptAttrs = 256
)

// A scope is the sum of a Handler's WithAttrs and WithGroup calls. Its slices
// are shared, and never written.
type scope struct {
	attrs  []byte   // encoded, with no separator at either end
	groups []string // outermost first
	open   int      // how many of groups are begun in attrs
}

// An encoder serves one call at a time. It is its own handlers' io.Writer.
type encoder struct {
	format   *format
	replaces bool // there is a ReplaceAttr
	plain    slog.Handler
	marked   slog.Handler // plain, with the first mark

	// What Write needs of the call in progress.
	scope *scope
	dst   io.Writer // nil: leave what follows the marks in buf
	muted bool      // hide attributes from ReplaceAttr until the next mark

	buf   []byte // the record so far: its time, if slog was spared that
	attrs []slog.Attr
	stamp stamp

	_ proc.Pad
}

func newEncoder(format *format, opts slog.HandlerOptions) *encoder {
	e := &encoder{format: format, replaces: opts.ReplaceAttr != nil}
	if replace := opts.ReplaceAttr; replace != nil {
		opts.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
			switch {
			case a.Key == markText:
				e.muted = false
				return a
			case e.muted:
				return slog.Attr{}
			}
			return replace(groups, a)
		}
	}
	e.plain = format.newHandler(e, &opts)
	e.marked = e.plain.WithAttrs([]slog.Attr{mark})
	return e
}

// writeRecord encodes r within s, and gives it to dst in one call.
func (e *encoder) writeRecord(ctx context.Context, dst io.Writer, s *scope, r *slog.Record) error {
	e.scope, e.dst = s, dst
	if !e.replaces {
		if e.buf = e.stamp.appendTo(e.buf, e.format, r.Time); len(e.buf) > 0 {
			r.Time = time.Time{}
		}
	}
	if len(s.groups) > 0 {
		for a := range r.Attrs {
			e.attrs = append(e.attrs, a)
		}
		*r = slog.NewRecord(r.Time, r.Level, r.Message, r.PC)
		r.AddAttrs(e.nest(s.open > 0)...)
	}
	handler := e.plain
	if len(s.attrs) > 0 {
		handler = e.marked
	}
	err := handler.Handle(ctx, *r)
	e.reset()
	return err
}

// extend returns s with attrs added. It logs them in a record of their own, and
// keeps only their part of it.
func (e *encoder) extend(s *scope, attrs []slog.Attr) scope {
	e.scope, e.muted = s, true
	for _, a := range attrs {
		if isEmptyGroup(a) {
			a.Value = slog.AnyValue(emptyGroup{})
		}
		e.attrs = append(e.attrs, a)
	}
	handler, ownMark := e.marked, e.replaces || s.open > 0
	if ownMark {
		handler = e.plain
	}
	var r slog.Record
	r.AddAttrs(e.nest(ownMark)...)
	_ = handler.Handle(context.Background(), r) // the error is Write's, which has none without a dst

	extended := *s
	ending := func(groups int) int { return (groups+1)*len(e.format.closer) + len("\n") }
	if len(e.buf) > ending(s.open) { // or else every attribute vanished
		added := e.buf[:len(e.buf)-ending(len(s.groups))]
		extended.attrs = e.format.join(make([]byte, 0, len(s.attrs)+len(added)), s.attrs, added)
		extended.open = len(s.groups)
	}
	e.reset()
	return extended
}

// nest returns e.attrs inside the scope's groups. If marked, a mark comes first
// in the innermost open one. Each level is built after the last in e.attrs.
func (e *encoder) nest(marked bool) []slog.Attr {
	level := 0 // where the current level starts
	for depth := len(e.scope.groups); ; depth-- {
		if marked && depth == e.scope.open {
			e.attrs = append(e.attrs, slog.Attr{})
			copy(e.attrs[level+1:], e.attrs[level:])
			e.attrs[level] = mark
		}
		members := e.attrs[level:]
		if depth == 0 {
			return members
		}
		if len(members) > 0 {
			level = len(e.attrs)
			e.attrs = append(e.attrs, slog.GroupAttrs(e.scope.groups[depth-1], members...))
		}
	}
}

// Write takes one whole record from slog.
func (e *encoder) Write(p []byte) (int, error) {
	s, rest := e.scope, p
	switch {
	case e.dst == nil:
		_, rest = e.cutMark(p)
		e.buf = append(e.buf, rest...)
		return len(p), nil
	case len(e.buf) == 0 && len(s.attrs) == 0:
		return e.dst.Write(p)
	case len(e.buf) > 0:
		rest = p[len(e.format.opener):]
	}
	if len(s.attrs) == 0 {
		e.buf = append(e.buf, rest...)
	} else {
		builtIns, rest := e.cutMark(rest)
		if s.open > 0 {
			_, rest = e.cutMark(rest)
		}
		e.buf = e.format.join(append(e.buf, builtIns...), s.attrs, rest)
	}
	_, err := e.dst.Write(e.buf)
	return len(p), err
}

// cutMark returns what comes before the first mark's key and after its value.
func (e *encoder) cutMark(p []byte) (before, after []byte) {
	before, after, _ = bytes.Cut(p, markBytes)
	_, after, _ = bytes.Cut(after, markBytes) // a group's name may have put the key in quotes
	quote := len(e.format.quote)
	return before[:len(before)-quote], after[quote:]
}

// reset lets go of all that belongs to the caller.
func (e *encoder) reset() {
	clear(e.attrs)
	e.scope, e.dst, e.muted = nil, nil, false
	e.buf, e.attrs = e.buf[:0], e.attrs[:0]
	if cap(e.buf) > maxKeptBytes || cap(e.attrs) > maxKeptAttrs {
		e.buf, e.attrs = nil, nil
	}
}

// emptyGroup gets an empty group into a Record, which would discard it. Among
// the arguments of WithAttrs one has an effect: it opens the enclosing groups.
type emptyGroup struct{}

func (emptyGroup) LogValue() slog.Value { return slog.GroupValue() }

func isEmptyGroup(a slog.Attr) bool {
	return a.Value.Kind() == slog.KindGroup && len(a.Value.Group()) == 0
}
