package slablog

import (
	"context"
	"log/slog"
	"time"
)

// JSONDropNotice is a DropNotice for the [slabwriter.Config] of a Writer that
// takes JSON records. It appends a line such as
//
//	{"time":"2026-03-01T12:00:00.5Z","level":"WARN","msg":"log records dropped","dropped":42}
//
// No Handler's options or attributes apply to it.
func JSONDropNotice(dst []byte, records uint64) []byte {
	return appendNotice(dst, records, jsonFormat)
}

// TextDropNotice is [JSONDropNotice] for a Writer that takes text records:
//
//	time=2026-03-01T12:00:00.500Z level=WARN msg="log records dropped" dropped=42
func TextDropNotice(dst []byte, records uint64) []byte {
	return appendNotice(dst, records, textFormat)
}

func appendNotice(dst []byte, records uint64, f format) []byte {
	h := &Handler{settings: &settings{format: f}}
	e := getEncoder(h.settings)
	buf := e.beginRecord(context.Background(), h, time.Now(), slog.LevelWarn, "log records dropped", 0)
	buf = e.endRecord(e.appendAttrs(buf, []slog.Attr{slog.Uint64("dropped", records)}), h)
	dst = append(dst, buf...)
	e.release(buf)
	return dst
}
