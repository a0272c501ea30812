//go:build unix

package slabwriter_test

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// In a container, a log driver that is slow or gone must not stop the service.
func Example_containerStdout() {
	signal.Ignore(syscall.SIGPIPE) // or a broken stdout kills the program
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{
		DropWhenFull:  true,
		UrgentTimeout: 100 * time.Millisecond,
		DropNotice:    slablog.JSONDropNotice,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
}

// The Writer follows the path when logrotate renames the file, with no signal,
// and keeps records in memory while the disk is full.
func Example_rotatedFile() {
	w, err := slabwriter.OpenFile("/var/log/app/app.log", slabwriter.Config{
		DropNotice: slablog.JSONDropNotice,
		OnError:    func(err error) { os.Stderr.WriteString("log: " + err.Error() + "\n") },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
}

// The service starts while its collector is down, and reconnects when that restarts.
func Example_collector() {
	w, err := slabwriter.Open(func(ctx context.Context) (io.WriteCloser, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", "localhost:5170")
	}, slabwriter.Config{
		DropWhenFull:  true,
		UrgentTimeout: 100 * time.Millisecond,
		DropNotice:    slablog.JSONDropNotice,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	slog.SetDefault(slog.New(slablog.NewJSONHandler(w, nil)))
}
