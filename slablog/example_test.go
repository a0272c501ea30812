package slablog_test

import (
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

func Example() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close() // delivers what is still queued

	logger := slog.New(slablog.NewJSONHandler(w, nil))
	logger.With("request", 7).Info("served", "status", 200)
}

// A service that sheds records rather than wait for its log, and says so there.
// Errors still wait for room.
func ExampleJSONDropNotice() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{
		DropWhenFull: true,
		DropNotice:   slablog.JSONDropNotice,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	slog.New(slablog.NewJSONHandler(w, nil)).Info("listening")
}

func ExampleOptions() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	logger := slog.New(slablog.NewTextHandler(w, &slablog.Options{
		HandlerOptions: slog.HandlerOptions{
			Level: slog.LevelDebug,
			ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
				if len(groups) == 0 && a.Key == slog.TimeKey {
					return slog.Attr{}
				}
				return a
			},
		},
		UrgentLevel: slog.LevelWarn,
	}))
	logger.Debug("queued")
	logger.WithGroup("disk").Warn("nearly full", "free", "2%")
	fmt.Println("both are out, so it is safe to exit")
	// Output:
	// level=DEBUG msg=queued
	// level=WARN msg="nearly full" disk.free=2%
	// both are out, so it is safe to exit
}
