package slablog

import (
	"io"
	"log/slog"
)

// A format is one of slog's handlers, and the little that splicing its output
// needs to know of the syntax.
type format struct {
	newHandler func(io.Writer, *slog.HandlerOptions) slog.Handler
	separator  string // between attributes
	quote      string // around a plain string
	closer     string // ends a group, and the record
}

var jsonFormat = &format{
	newHandler: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewJSONHandler(w, o) },
	separator:  ",",
	quote:      `"`,
	closer:     "}",
}

var textFormat = &format{
	newHandler: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewTextHandler(w, o) },
	separator:  " ",
}

// join appends to encoded attributes what slog wrote after a mark that stood in
// for them. The mark earned a separator, which they may not.
func (f *format) join(dst, attrs, rest []byte) []byte {
	atStart := len(attrs) == 0 || f == jsonFormat && attrs[len(attrs)-1] == '{'
	if atStart && len(rest) > 0 && rest[0] == f.separator[0] {
		rest = rest[1:]
	}
	return append(append(dst, attrs...), rest...)
}
