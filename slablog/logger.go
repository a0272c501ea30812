package slablog

import (
	"context"
	"log/slog"
	"runtime"
	"time"
)

// A Logger writes what [slog.Logger.LogAttrs] would write to its [Handler], at
// a lower cost: it builds no [slog.Record], and looks up its caller only for
// AddSource. It is safe for concurrent use, and its methods accept a nil
// context. Like slog.Logger, it discards the Writer's errors.
//
// A record under 16 KiB, at a level from Debug to Error+4, allocates nothing,
// however many attributes it has. What may allocate is a group, a LogValuer, an
// Any value other than an error, a value that fails to encode, AddSource,
// ReplaceAttr, and whatever the program's own functions do.
//
// A Logger calls its Handler directly, so a handler that wraps that one never
// sees its records. To add attributes from a context, set Options.ContextAttrs.
type Logger struct {
	handler *Handler
}

// NewLogger returns a Logger with h's options, attributes and groups. It panics
// if h is nil.
func NewLogger(h *Handler) *Logger {
	if h == nil {
		panic("slablog: the Handler is nil")
	}
	return &Logger{h}
}

// Debug logs at [slog.LevelDebug].
func (l *Logger) Debug(ctx context.Context, msg string, attrs ...slog.Attr) {
	l.log(ctx, slog.LevelDebug, msg, attrs)
}

// Info logs at [slog.LevelInfo].
func (l *Logger) Info(ctx context.Context, msg string, attrs ...slog.Attr) {
	l.log(ctx, slog.LevelInfo, msg, attrs)
}

// Warn logs at [slog.LevelWarn].
func (l *Logger) Warn(ctx context.Context, msg string, attrs ...slog.Attr) {
	l.log(ctx, slog.LevelWarn, msg, attrs)
}

// Error logs at [slog.LevelError]. Unless Options.UrgentLevel is higher, the
// record and all before it are flushed when Error returns.
func (l *Logger) Error(ctx context.Context, msg string, attrs ...slog.Attr) {
	l.log(ctx, slog.LevelError, msg, attrs)
}

// Log logs at the given level.
func (l *Logger) Log(ctx context.Context, level slog.Level, msg string, attrs ...slog.Attr) {
	l.log(ctx, level, msg, attrs)
}

// log must be called straight from an exported method, because it counts frames
// to find that method's caller.
func (l *Logger) log(ctx context.Context, level slog.Level, msg string, attrs []slog.Attr) {
	h := l.handler
	if !h.settings.level.admits(level) {
		return
	}
	var pc [1]uintptr
	if h.settings.addSource {
		runtime.Callers(3, pc[:]) // skips Callers, log and the exported method
	}

	e := getEncoder(h.settings)
	buf := e.beginRecord(ctx, h, time.Now(), level, msg, pc[0])
	buf = e.endRecord(e.appendAttrs(buf, attrs), h)
	_ = h.settings.write(level, buf)
	e.release(buf)
}

// Enabled reports whether l writes records of the given level.
func (l *Logger) Enabled(ctx context.Context, level slog.Level) bool {
	return l.handler.Enabled(ctx, level)
}

// With returns a Logger that adds attrs to every record. They are resolved,
// replaced and encoded once, now.
func (l *Logger) With(attrs ...slog.Attr) *Logger { return &Logger{l.handler.withAttrs(attrs)} }

// WithGroup returns a Logger that puts all later attributes in the named group.
// An empty name changes nothing.
func (l *Logger) WithGroup(name string) *Logger { return &Logger{l.handler.withGroup(name)} }

// Handler returns a Handler with l's attributes and groups. Pass it to
// [slog.New] for code that wants a slog.Logger.
func (l *Logger) Handler() *Handler { return l.handler }
