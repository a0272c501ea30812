package slablog

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/percore/percore/slabwriter"
)

// Options configures a [Handler]. The zero Options, like a nil one, means the
// defaults.
type Options struct {
	// HandlerOptions mean what they do to slog's own handlers.
	slog.HandlerOptions

	// UrgentLevel is the lowest level that goes through
	// [slabwriter.Writer.Urgent]: such a record waits for room even if the
	// Writer drops others, and is flushed, with all before it, by the time the
	// log call returns. The Writer's timeouts limit both waits.
	//
	// It is read for each record, so a [slog.LevelVar] can change it. Nil means
	// [slog.LevelError]. For no urgent records, set a level above any in use.
	UrgentLevel slog.Leveler

	// ContextAttrs, if set, appends to attrs what a record's context has to
	// add, such as a trace id, and returns the result. These attributes are
	// outside every group, after the message and before those of With, and they
	// pass through ReplaceAttr.
	//
	// It is called once for each enabled record, with a context that is not
	// nil. attrs is empty and will be used again, so it must not be kept.
	ContextAttrs func(ctx context.Context, attrs []slog.Attr) []slog.Attr
}

// A Handler is a [slog.Handler] that writes each record to a
// [slabwriter.Writer]. Make one with [NewJSONHandler] or [NewTextHandler]. It is
// safe for concurrent use.
type Handler struct {
	// A Handler never changes once made. Those derived from it share its
	// settings and may share its slices, so nothing appends to them in place.
	settings *settings
	attrs    []byte   // from WithAttrs, encoded
	groups   []string // from WithGroup, outermost first
	begun    int      // how many of groups begin in attrs; the rest have no member yet
}

// settings are what a Handler's constructor was given.
type settings struct {
	format       format
	level        threshold
	urgentLevel  threshold
	addSource    bool
	replaceAttr  func([]string, slog.Attr) slog.Attr
	contextAttrs func(context.Context, []slog.Attr) []slog.Attr
	writer       *slabwriter.Writer
	urgent       io.Writer
}

// plainJSON reports whether records are JSON, with no ReplaceAttr.
func (s *settings) plainJSON() bool { return s.format == jsonFormat && s.replaceAttr == nil }

// NewJSONHandler returns a Handler that writes to w what a [slog.JSONHandler]
// would. It panics if w is nil.
func NewJSONHandler(w *slabwriter.Writer, opts *Options) *Handler {
	return newHandler(w, opts, jsonFormat)
}

// NewTextHandler returns a Handler that writes to w what a [slog.TextHandler]
// would. It panics if w is nil.
func NewTextHandler(w *slabwriter.Writer, opts *Options) *Handler {
	return newHandler(w, opts, textFormat)
}

func newHandler(w *slabwriter.Writer, opts *Options, f format) *Handler {
	if w == nil {
		panic("slablog: the Writer is nil")
	}
	if opts == nil {
		opts = new(Options)
	}
	return &Handler{settings: &settings{
		format:       f,
		level:        newThreshold(opts.Level, slog.LevelInfo),
		urgentLevel:  newThreshold(opts.UrgentLevel, slog.LevelError),
		addSource:    opts.AddSource,
		replaceAttr:  opts.ReplaceAttr,
		contextAttrs: opts.ContextAttrs,
		writer:       w,
		urgent:       w.Urgent(),
	}}
}

// Enabled reports whether level is at least the Level option.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool {
	return h.settings.level.admits(level)
}

// Handle writes r as one record, and returns the Writer's error. Only an urgent
// record's error can tell of the destination.
//
// An urgent record that finds the Writer closed goes to standard error, so that
// a program's last error is seen. One that is longer than the Writer's MaxBytes
// is dropped, but still flushes the records before it.
func (h *Handler) Handle(ctx context.Context, r slog.Record) error {
	e := getEncoder(h.settings)
	buf := e.beginRecord(ctx, h, r.Time, r.Level, r.Message, r.PC)
	// A Record gives its attributes one at a time, so the usual case is worth
	// sparing a call for each.
	plainJSON := e.plainJSON()
	r.Attrs(func(a slog.Attr) bool {
		if plainJSON {
			buf = e.appendJSONAttrs(buf, sliceOf(&a))
		} else {
			buf = e.appendAttrs(buf, sliceOf(&a))
		}
		return true
	})
	buf = e.endRecord(buf, h)
	err := h.settings.write(r.Level, buf)
	e.release(buf)
	return err
}

// write gives the Writer one whole record.
func (s *settings) write(level slog.Level, record []byte) error {
	if !s.urgentLevel.admits(level) {
		_, err := s.writer.Write(record)
		return err
	}
	n, err := s.urgent.Write(record)
	switch {
	case n > 0:
		// The Writer took the record, so any error is its destination's, even
		// if that is another Writer and the error is one of those below.
	case errors.Is(err, slabwriter.ErrClosed):
		_, _ = os.Stderr.Write(record) // there is nowhere left to report a failure
	case errors.Is(err, slabwriter.ErrTooLarge):
		// An empty urgent write only flushes. Unlike Flush, it waits no longer
		// than the record would have, and leaves losses for Close to report.
		_, _ = s.urgent.Write(nil)
	}
	return err
}

// WithAttrs returns a Handler that adds attrs to every record. They are
// resolved, replaced and encoded once, now.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler { return h.withAttrs(attrs) }

func (h *Handler) withAttrs(attrs []slog.Attr) *Handler {
	e := getEncoder(h.settings)
	buf := e.enterGroups(e.buf, h)
	firstAttr := len(buf)
	if buf = e.appendAttrs(buf, attrs); len(buf) > firstAttr {
		all := append(append(make([]byte, 0, len(h.attrs)+len(buf)), h.attrs...), buf...)
		h = &Handler{settings: h.settings, attrs: all, groups: h.groups, begun: len(h.groups)}
	}
	e.release(buf)
	return h
}

// WithGroup returns a Handler that puts all later attributes in the named
// group. An empty name changes nothing.
func (h *Handler) WithGroup(name string) slog.Handler { return h.withGroup(name) }

func (h *Handler) withGroup(name string) *Handler {
	if name == "" {
		return h
	}
	derived := *h
	derived.groups = append(slices.Clip(h.groups), name)
	return &derived
}
