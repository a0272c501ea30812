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
	opener     string // starts a group, and the record
	closer     string // ends them
	beforeTime string // from the record's start
	afterTime  string // up to the next key
}

var jsonFormat = &format{
	newHandler: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewJSONHandler(w, o) },
	separator:  ",",
	quote:      `"`,
	opener:     "{",
	closer:     "}",
	beforeTime: `{"time":"`,
	afterTime:  `",`,
}

var textFormat = &format{
	newHandler: func(w io.Writer, o *slog.HandlerOptions) slog.Handler { return slog.NewTextHandler(w, o) },
	separator:  " ",
	beforeTime: "time=",
	afterTime:  " ",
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
