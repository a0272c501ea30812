//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// A panic or a kill loses no record: the next start writes what was still queued.
func Example_journal() {
	w, err := slabwriter.OpenFile("/var/log/app/app.log", slabwriter.Config{
		Journal: "/run/app/log.journal",
		OnError: func(err error) { fmt.Fprintln(os.Stderr, "log:", err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
	if n := w.Stats().Recovered; n > 0 {
		slog.Warn("the last run ended with records queued", "recovered", n)
	}
}

// A program ends while its collector is down, and its records are not lost.
func ExampleRecover() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	journal := filepath.Join(dir, "log.journal")

	w, err := slabwriter.Open(func(context.Context) (io.WriteCloser, error) {
		return nil, errors.New("the collector is down")
	}, slabwriter.Config{Journal: journal})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(w, "starting")
	fmt.Fprintln(w, "giving up")
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = w.Shutdown(ctx) // a crash would leave the same

	fmt.Println(slabwriter.Recover(journal, os.Stdout))
	// Output:
	// starting
	// giving up
	// 2 <nil>
}
