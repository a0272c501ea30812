// Service runs one HTTP service twice on 127.0.0.1: with sync.Pool and slog straight
// to a file, and with percore's pools and log. It loads the two in interleaved
// rounds, and prints what differs. The code to copy is in service.go, and in run for
// the access log.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

func main() {
	duration := flag.Duration("duration", 3*time.Second, "how long to load each handler, over all rounds")
	flag.Parse()
	log.SetFlags(0)
	if err := run(os.Stdout, *duration); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, duration time.Duration) (err error) {
	if duration <= 0 {
		return fmt.Errorf("-duration must be positive, not %v", duration)
	}
	// Both services log to this file, and never at the same time.
	file, err := os.CreateTemp("", "access-*.log")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	accessLog, err := slabwriter.NewWriter(file, slabwriter.Config{})
	if err != nil {
		return err
	}
	// After the server has stopped, and before the file closes.
	defer func() { err = errors.Join(err, accessLog.Close()) }()

	mux := http.NewServeMux()
	mux.Handle("POST /standard", newService(withStandard, slog.New(slog.NewJSONHandler(file, nil))))
	mux.Handle("POST /percore", newService(withPercore, slog.New(slablog.NewJSONHandler(accessLog, nil))))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go server.Serve(listener) //nolint:errcheck // the load reports a server that fails
	defer server.Close()

	url := "http://" + listener.Addr().String()
	fmt.Fprintf(out, "Loading %s with %d clients, %v each way in %d rounds.\nThe figures are medians, and include the clients.\n\n",
		url, clients, duration, rounds)
	standard := &contender{url: url + "/standard", flushLog: func() error { return nil }}
	percore := &contender{url: url + "/percore", flushLog: accessLog.Flush}
	if err := compare([2]*contender{standard, percore}, duration); err != nil {
		return err
	}
	if err := errors.Join(server.Shutdown(context.Background()), accessLog.Flush()); err != nil {
		return err
	}
	logged, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	if err := report(out, standard.results, percore.results); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nAll %d answers were right, and %d lines reached the access log.\n",
		standard.requests+percore.requests, bytes.Count(logged, []byte("\n")))
	return err
}
