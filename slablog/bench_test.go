package slablog_test

import (
	"context"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

var benchmarkRecords = []struct {
	name  string
	attrs []slog.Attr
}{
	{"plain", []slog.Attr{
		slog.String("method", "GET"), slog.String("path", "/api/v1/orders/recent"),
		slog.Int("status", 200), slog.Int("bytes", 12345), slog.Bool("cached", true),
	}},
	{"escaped", []slog.Attr{slog.String("customer", "Zoë Müller, 東京都"), slog.String("note", `leave it by the "blue" door`)}},
	{"float", []slog.Attr{slog.Float64("total", 123.45), slog.Float64("share", 1.0/3)}},
	{"times", []slog.Attr{slog.Duration("took", 1234567), slog.Time("due", time.Unix(1_700_000_000, 5e8))}},
	{"error", []slog.Attr{slog.Any("err", io.ErrUnexpectedEOF)}},
	{"group", []slog.Attr{slog.Group("user", "id", 7, "name", "ann")}},
	{"map", []slog.Attr{slog.Any("counts", map[string]int{"a": 1})}},
}

// BenchmarkEncoders times each kind of value, with no clock, caller or file.
// The lab compares whole loggers.
func BenchmarkEncoders(b *testing.B) {
	for _, f := range formats {
		for _, c := range benchmarkRecords {
			r := slog.NewRecord(time.Now(), slog.LevelInfo, "the request was served", 0)
			r.AddAttrs(c.attrs...)
			w := newWriter(b, io.Discard, slabwriter.Config{})
			run := func(who string, h slog.Handler) {
				b.Run(f.name+"/"+c.name+"/"+who, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						_ = h.Handle(context.Background(), r) // Discard cannot fail
					}
				})
			}
			run("slog", f.slogs(w, nil))
			run("slablog", f.ours(w, nil))
		}
	}
}

func BenchmarkLogger(b *testing.B) {
	l := slablog.NewLogger(slablog.NewJSONHandler(newWriter(b, io.Discard, slabwriter.Config{}), nil))
	b.ReportAllocs()
	for b.Loop() {
		l.Info(context.Background(), "the request was served", benchmarkRecords[0].attrs...)
	}
}
