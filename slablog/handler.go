package slablog

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"github.com/percore/percore/pool"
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
	// log call returns. The Writer's StallTimeout limits both waits.
	//
	// It is read for each record, so a [slog.LevelVar] can change it. Nil means
	// [slog.LevelError]. For no urgent records, set a level above any in use.
	UrgentLevel slog.Leveler
}

// A Handler is a [slog.Handler] that writes each record to a
// [slabwriter.Writer]. Make one with [NewJSONHandler] or [NewTextHandler]. It is
// safe for concurrent use.
type Handler struct {
	family *family
	scope  scope
}

// A family is what a Handler shares with all that derive from it.
type family struct {
	level, urgentLevel slog.Leveler
	queued, urgent     io.Writer
	encoders           pool.Pool[*encoder]
}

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

func newHandler(w *slabwriter.Writer, opts *Options, format *format) *Handler {
	if w == nil {
		panic("slablog: the Writer is nil")
	}
	var o Options
	if opts != nil {
		o = *opts
	}
	if o.Level == nil {
		o.Level = slog.LevelInfo
	}
	if o.UrgentLevel == nil {
		o.UrgentLevel = slog.LevelError
	}
	f := &family{level: o.Level, urgentLevel: o.UrgentLevel, queued: w, urgent: w.Urgent()}
	f.encoders.New = func() *encoder { return newEncoder(format, o.HandlerOptions) }
	return &Handler{family: f}
}

// Enabled reports whether level is at least the Level option.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.family.level.Level()
}

// Handle writes r as one record, and returns the Writer's error. Only an urgent
// record's error can tell of the destination.
func (h *Handler) Handle(ctx context.Context, r slog.Record) error {
	f := h.family
	dst := f.queued
	if r.Level >= f.urgentLevel.Level() {
		dst = f.urgent
	}
	e := f.encoders.Get()
	err := e.writeRecord(ctx, dst, &h.scope, &r)
	f.encoders.Put(e) // not deferred: a panic in ReplaceAttr leaves e half used
	return err
}

// WithAttrs returns a Handler that adds attrs to every record. They are
// resolved, replaced and encoded once, now.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	if !slices.ContainsFunc(attrs, func(a slog.Attr) bool { return !isEmptyGroup(a) }) {
		return h
	}
	e := h.family.encoders.Get()
	extended := e.extend(&h.scope, attrs)
	h.family.encoders.Put(e)
	return &Handler{family: h.family, scope: extended}
}

// WithGroup returns a Handler that puts all later attributes in the named
// group. An empty name changes nothing.
func (h *Handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	derived := *h
	derived.scope.groups = append(slices.Clip(h.scope.groups), name)
	return &derived
}
