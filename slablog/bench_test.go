package slablog_test

import (
	"context"
	"io"
	"log/slog"
	"testing"

	"github.com/percore/percore/slabwriter"
)

// BenchmarkHandler compares our handlers with slog's over the same Writer.
func BenchmarkHandler(b *testing.B) {
	log := func(l *slog.Logger) {
		l.LogAttrs(context.Background(), slog.LevelInfo, "served", slog.String("path", "/index.html"), slog.Int("status", 200))
	}
	root := func(l *slog.Logger) *slog.Logger { return l }
	with := func(l *slog.Logger) *slog.Logger { return l.With("service", "shop", "version", 12) }
	cases := []struct {
		name   string
		derive func(*slog.Logger) *slog.Logger
		op     func(*slog.Logger)
	}{
		{"root", root, log},
		{"with", with, log},
		{"groups", func(l *slog.Logger) *slog.Logger { return with(l.WithGroup("g")).WithGroup("h") }, log},
		{"request", with, func(l *slog.Logger) { log(l.With("request", "5f1c9a", "user", 1234)) }},
		{"chain", root, func(l *slog.Logger) {
			for range 20 {
				l = with(l)
			}
			log(l)
		}},
	}
	for _, f := range formats {
		for _, c := range cases {
			for _, who := range []string{"slog", "slablog"} {
				b.Run(f.name+"/"+c.name+"/"+who, func(b *testing.B) {
					w := newWriter(b, io.Discard, slabwriter.Config{})
					h := f.slogs(w, nil)
					if who == "slablog" {
						h = f.ours(w, nil)
					}
					logger := c.derive(slog.New(h))
					b.ReportAllocs()
					b.RunParallel(func(pb *testing.PB) {
						for pb.Next() {
							c.op(logger)
						}
					})
				})
			}
		}
	}
}
