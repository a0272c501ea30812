package slablog_test

import (
	"context"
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

	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
	slog.Info("served", "status", 200)
}

// After SetDefault, package log writes at the Info level, so log.Fatal would
// exit with its line still queued. At the Error level each line is flushed.
func Example_logFatal() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
	slog.SetLogLoggerLevel(slog.LevelError)

	log.Fatal("this line is delivered")
}

// With a journal, the next run delivers the records that a crash left queued.
func Example_journal() {
	w, err := slabwriter.OpenFile("/var/log/shop/log.json", slabwriter.Config{
		Journal: "/run/shop/log.journal", // best on a file system in memory
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
}

func ExampleLogger() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	var opts slablog.Options
	opts.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey { // so that the output is always the same
			return slog.Attr{}
		}
		return a
	}
	handler, ctx := slablog.NewJSONHandler(w, &opts), context.Background()

	access := slablog.NewLogger(handler).With(slog.String("log", "access"))
	access.Info(ctx, "served", slog.String("path", "/orders"), slog.Int("status", 200))

	slog.New(access.Handler()).Info("for code that wants a slog.Logger")
	// Output:
	// {"level":"INFO","msg":"served","log":"access","path":"/orders","status":200}
	// {"level":"INFO","msg":"for code that wants a slog.Logger","log":"access"}
}

// Every record that is logged with a request's context gets its trace id.
func ExampleOptions_contextAttrs() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	type traceKey struct{}
	logger := slog.New(slablog.NewJSONHandler(w, &slablog.Options{
		ContextAttrs: func(ctx context.Context, attrs []slog.Attr) []slog.Attr {
			if id, ok := ctx.Value(traceKey{}).(string); ok {
				attrs = append(attrs, slog.String("trace_id", id))
			}
			return attrs
		},
	}))

	ctx := context.WithValue(context.Background(), traceKey{}, "4bf92f35")
	logger.WithGroup("db").InfoContext(ctx, "query", "rows", 3)
}

// A LevelVar changes the level while the program runs.
func ExampleOptions_level() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	var level slog.LevelVar // starts at Info
	logger := slog.New(slablog.NewTextHandler(w, &slablog.Options{
		HandlerOptions: slog.HandlerOptions{Level: &level},
	}))
	logger.Debug("hidden")
	level.Set(slog.LevelDebug) // from any goroutine, such as an admin endpoint's
	logger.Debug("shown")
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
