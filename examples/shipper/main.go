// Shipper appends the lines of its standard input to a file:
//
//	server | shipper server.log
//
// SIGHUP makes it reopen the file, as logrotate expects. Each line goes whole
// to either the old file or the new one.
//
// After SIGINT or SIGTERM it reads on, because the program that feeds it is
// usually stopping too and has last words. It exits when the input ends or the
// grace period does, with the file synced. A second signal kills it.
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

func main() {
	log.SetFlags(0)
	log.SetPrefix("shipper: ")
	grace := flag.Duration("grace", 2*time.Second, "how long to read on after SIGINT or SIGTERM")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: shipper [-grace duration] FILE")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 || *grace < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := ship(flag.Arg(0), *grace); err != nil {
		log.Fatal(err)
	}
}

func ship(path string, grace time.Duration) error {
	hangUps := notifyHangUp()
	input := stdinUntilStopped(grace)

	file, err := open(path)
	if err != nil {
		return err
	}
	w, err := slabwriter.NewWriter(file, slabwriter.Config{
		OnError:   func(err error) { log.Print(err) },
		OnRecover: func() { log.Print("writing again") },
	})
	if err != nil {
		return errors.Join(err, file.Close())
	}

	copied := make(chan error)
	go func() { copied <- copyLines(w, input) }()
	for {
		select {
		case <-hangUps:
			file = reopen(w, file)
		case err := <-copied:
			// The order matters: what writes, then the Writer, then its file.
			err = errors.Join(err, w.Close(), file.Close())
			if stats := w.Stats(); stats.Written < stats.Records {
				err = errors.Join(err, fmt.Errorf("lost %d of %d lines", stats.Records-stats.Written, stats.Records))
			}
			return err
		}
	}
}

func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
}

// reopen switches w to the file that now has old's name, if it can, and returns
// the file in use.
func reopen(w *slabwriter.Writer, old *os.File) *os.File {
	file, err := open(old.Name())
	if err != nil {
		log.Print("keeping the old file: ", err)
		return old
	}
	// SetDestination switches even if it fails: its error is about the old file.
	if err := errors.Join(w.SetDestination(file), old.Close()); err != nil {
		log.Print("leaving the old file: ", err)
	}
	log.Print("reopened ", file.Name())
	return file
}

// copyLines makes each line one record, so that no switch of file can split it.
func copyLines(w io.Writer, r io.Reader) error {
	lines := bufio.NewReader(r)
	for {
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
