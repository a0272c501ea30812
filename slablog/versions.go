package slablog

import (
	"context"
	"io"
	"log/slog"
	"strings"
)

// slog's output depends on the Go release, and on GOEXPERIMENT, in two ways. The
// slog that is linked into the program is asked about each, once.
var (
	// slogInvalidUTF8 is what replaces a byte of invalid UTF-8 in JSON: U+FFFD
	// as an escape in Go 1.26, and as the character itself in Go 1.27.
	slogInvalidUTF8 = func() string {
		line := askSlog(slog.NewJSONHandler, "<\xff>")
		return line[strings.Index(line, "<")+1 : strings.Index(line, ">")]
	}()

	// slogUsesTextAppender is whether text prefers a value's AppendText method
	// to its MarshalText, as it does from Go 1.27.
	slogUsesTextAppender = strings.Contains(askSlog(slog.NewTextHandler, appenderProbe{}), "appended")
)

// askSlog returns the line that one of slog's handlers writes for value.
func askSlog[H slog.Handler](newHandler func(io.Writer, *slog.HandlerOptions) H, value any) string {
	var (
		line strings.Builder
		r    slog.Record
	)
	r.Add("value", value)
	_ = newHandler(&line, nil).Handle(context.Background(), r) // a Builder cannot fail
	return line.String()
}

type appenderProbe struct{}

func (appenderProbe) AppendText(b []byte) ([]byte, error) { return append(b, "appended"...), nil }
