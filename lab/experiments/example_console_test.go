package experiments_test

import (
	"log"
	"log/slog"
	"os"

	"github.com/lmittmann/tint"
	"golang.org/x/term"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// This example is for docs/slog.md. It is not among slablog's own, because the
// library's module has no dependencies.
func Example_developmentConsole() {
	w, err := slabwriter.NewWriter(os.Stderr, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	var handler slog.Handler = slablog.NewJSONHandler(w, nil)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		handler = tint.NewTextHandler(os.Stderr, &tint.Options{Level: slog.LevelDebug})
	}
	slog.SetDefault(slog.New(handler))
}
