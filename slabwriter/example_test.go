package slabwriter_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/percore/percore/slabwriter"
)

func Example() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close() // delivers what is still queued

	logger := log.New(w, "", 0)
	logger.Println("listening")
	logger.Println("request served")
	// Output:
	// listening
	// request served
}

// A service that would rather lose log lines than wait for them, and that marks
// the places where it did.
func ExampleConfig_dropWhenFull() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{
		MaxBytes:     64 << 10,
		DropWhenFull: true,
		DropNotice: func(dst []byte, records uint64) []byte {
			return fmt.Appendf(dst, `{"level":"warn","msg":"log records dropped","count":%d}`+"\n", records)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	fmt.Fprintln(w, `{"msg":"before"}`)
	fmt.Fprintln(w, strings.Repeat("x", 1<<20)) // there is never room for this
	fmt.Fprintln(w, `{"msg":"after"}`)
	// Output:
	// {"msg":"before"}
	// {"level":"warn","msg":"log records dropped","count":1}
	// {"msg":"after"}
}

func ExampleWriter_Urgent() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	fmt.Fprintln(w, "queued")
	fmt.Fprintln(w.Urgent(), "out of disk space")
	fmt.Println("both are out, so it is safe to exit")
	// Output:
	// queued
	// out of disk space
	// both are out, so it is safe to exit
}

func ExampleWriter_SetDestination() {
	var monday, tuesday bytes.Buffer
	w, err := slabwriter.NewWriter(&monday, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprint(w, "before midnight")
	if err := w.SetDestination(&tuesday); err != nil {
		log.Print("the old destination lost records: ", err)
	}
	fmt.Fprint(w, "after midnight")
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("Monday:", &monday)
	fmt.Println("Tuesday:", &tuesday)
	// Output:
	// Monday: before midnight
	// Tuesday: after midnight
}

func ExampleWriter_Shutdown() {
	w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(w, "stopping")

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	err = w.Shutdown(ctx)
	stats := w.Stats()
	fmt.Println("written:", stats.Written, "lost:", stats.Dropped+stats.Failed, "error:", err)
	// Output:
	// stopping
	// written: 1 lost: 0 error: <nil>
}
