package slablog_test

import (
	"io"
	"log/slog"
	"testing"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

func TestLevel(t *testing.T) {
	w := newWriter(t, io.Discard, slabwriter.Config{})
	wantLowest := func(h slog.Handler, level slog.Level) {
		t.Helper()
		if !h.Enabled(t.Context(), level) || h.Enabled(t.Context(), level-1) {
			t.Errorf("%v is not the lowest enabled level", level)
		}
	}
	wantLowest(slablog.NewJSONHandler(w, nil), slog.LevelInfo)

	var level slog.LevelVar
	opts := slablog.Options{HandlerOptions: slog.HandlerOptions{Level: &level}}
	h := slablog.NewTextHandler(w, &opts).WithGroup("g")
	opts.Level = slog.LevelError // the handler has its own copy
	level.Set(slog.LevelDebug)
	wantLowest(h, slog.LevelDebug)
}
