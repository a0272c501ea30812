// Shipper appends the lines of its standard input to a file:
//
//	server | shipper server.log
//
// When the file is renamed or removed it starts a new one, and SIGHUP makes it do
// so at once. Each line goes whole to either the old file or the new one. While
// the disk is full or the file cannot be opened, lines wait in memory.
//
// After SIGINT or SIGTERM it reads on, because the program that feeds it is
// usually stopping too and has last words. It exits when the input ends or the
// grace period does, with the file synced. A second signal kills it.
//
// With a journal, the lines that it has taken outlive a crash. To see that:
//
//	seq 1000 | shipper -journal /tmp/demo.journal -crash-after 1000 demo.log
//	wc -l demo.log    # the last lines are missing
//	shipper -journal /tmp/demo.journal demo.log </dev/null
//	wc -l demo.log    # 1000
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/percore/percore/slabwriter"
)

var (
	grace      = flag.Duration("grace", 2*time.Second, "how long to read on after SIGINT or SIGTERM")
	journal    = flag.String("journal", "", "a `file` that keeps queued lines through a crash")
	crashAfter = flag.Uint("crash-after", 0, "panic after so many `lines`, to try the journal")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("shipper: ")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: shipper [flags] FILE")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 || *grace < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := ship(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func ship(path string) error {
	hangUps := notifyHangUp()
	input := stdinUntilStopped(*grace)

	// OpenFile would create a file that only its owner can read.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644); err == nil {
		file.Close()
	}
	w, err := slabwriter.OpenFile(path, slabwriter.Config{
		Journal:   *journal,
		OnError:   func(err error) { log.Print(err) },
		OnRecover: func() { log.Print("writing again") },
	})
	if err != nil {
		return err
	}
	if n := w.Stats().Recovered; n > 0 {
		log.Printf("recovered %d lines", n)
	}
	go func() {
		for range hangUps {
			if err := w.Reopen(); err != nil {
				log.Print("cannot reopen: ", err)
			} else {
				log.Print("reopened ", path)
			}
		}
	}()

	err = errors.Join(copyLines(w, input), w.Close())
	if stats := w.Stats(); stats.Written < stats.Records {
		err = errors.Join(err, fmt.Errorf("lost %d of %d lines", stats.Records-stats.Written, stats.Records))
	}
	return err
}

// copyLines makes each line one record, so that no switch of file can split it.
func copyLines(w io.Writer, r io.Reader) error {
	lines := bufio.NewReader(r)
	for count := uint(1); ; count++ {
		line, readErr := lines.ReadBytes('\n')
		if readErr != nil && len(line) > 0 {
			line = append(line, '\n') // or the next run would continue it
		}
		if _, err := w.Write(line); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
		if count == *crashAfter {
			panic("crashing on request")
		}
	}
}

// stdinUntilStopped returns standard input, cut off a grace period after SIGINT
// or SIGTERM. It goes through a pipe because a read of it cannot be interrupted.
func stdinUntilStopped(grace time.Duration) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, os.Stdin)
		w.CloseWithError(err)
	}()
	stopping, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(stopping, func() {
		restoreSignals()
		log.Print("stopping")
		time.Sleep(grace)
		log.Print("the input is still open; what more it sends is lost")
		w.Close()
	})
	return r
}
