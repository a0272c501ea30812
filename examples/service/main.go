// Service starts an HTTP service on 127.0.0.1, loads it without pooling and then
// with it, and prints what that changed. The code to copy is in service.go, and
// in run for the access log.
package main

import (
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
	"text/tabwriter"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

func main() {
	duration := flag.Duration("duration", 3*time.Second, "how long to load each handler")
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

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           newService(slog.New(slablog.NewJSONHandler(accessLog, nil))),
		ReadHeaderTimeout: 5 * time.Second,
	}
	go server.Serve(listener) //nolint:errcheck // the load reports a server that fails
	defer server.Close()

	url := "http://" + listener.Addr().String()
	fmt.Fprintf(out, "Loading %s with %d clients, %v each way. The figures include the clients.\n\n", url, clients, duration)
	without, err := load(url+"/plain", duration)
	if err != nil {
		return err
	}
	with, err := load(url+"/pooled", duration)
	if err != nil {
		return err
	}
	if err := errors.Join(server.Shutdown(context.Background()), accessLog.Flush()); err != nil {
		return err
	}

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\twithout pooling\twith pooling\n")
	fmt.Fprintf(table, "requests/s\t%.0f\t%.0f\n", without.perSecond, with.perSecond)
	fmt.Fprintf(table, "p99 latency\t%v\t%v\n", without.p99, with.p99)
	fmt.Fprintf(table, "bytes allocated/request\t%d\t%d\n", without.bytesEach, with.bytesEach)
	fmt.Fprintf(table, "GC cycles\t%d\t%d\n", without.collections, with.collections)
	fmt.Fprintf(table, "\nAll %d answers were right, and %d lines reached the access log.\n",
		without.requests+with.requests, accessLog.Stats().Written)
	return table.Flush()
}
