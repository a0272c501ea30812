//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestShipper(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "shipper")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	for name, test := range map[string]func(*testing.T, string){
		"rotation under load": testRotation,
		"failed reopening":    testFailedReopening,
		"input stays open":    testInputStaysOpen,
		"second signal":       testSecondSignal,
		"crash":               testCrash,
		"bad input":           testBadInput,
	} {
		t.Run(name, func(t *testing.T) { test(t, binary) })
	}
}

func testRotation(t *testing.T, binary string) {
	s := start(t, binary, "1h")
	stop, sent := make(chan struct{}), make(chan string, 1)
	go func() {
		var all strings.Builder
		defer func() { sent <- all.String() }()
		for i := 0; ; i++ {
			line := fmt.Sprintln(i, strings.Repeat("x", i%200))
			if _, err := io.WriteString(io.MultiWriter(s.stdin, &all), line); err != nil {
				return
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	}()

	var files []string
	for i := range 5 {
		s.awaitOutput()
		files = append(files, fmt.Sprint(s.path, ".", i))
		must(t, os.Rename(s.path, files[i]))
		s.signal(syscall.SIGHUP, "reopened")
	}
	s.signal(syscall.SIGTERM, "stopping")
	close(stop)
	want := <-sent
	last := strings.Repeat("long", 2<<20) + "\n" // more than the Writer's memory
	s.send(last)
	must(t, errors.Join(s.stdin.Close(), s.cmd.Wait()))

	var got strings.Builder
	for _, path := range append(files, s.path) {
		part := read(t, path)
		if !strings.HasSuffix(part, "\n") {
			t.Errorf("%s ends inside a line", path)
		}
		got.WriteString(part)
	}
	if want = firstLine + want + last; got.String() != want {
		t.Errorf("the files' %d bytes differ from the %d sent", got.Len(), len(want))
	}
}

func testFailedReopening(t *testing.T, binary string) {
	s := start(t, binary, "1h")
	must(t, errors.Join(os.Rename(s.path, s.path+".old"), os.Mkdir(s.path, 0o755)))
	s.signal(syscall.SIGHUP, "cannot reopen")
	s.send("kept\n")
	must(t, errors.Join(os.Remove(s.path), s.stdin.Close(), s.cmd.Wait()))
	if got := read(t, s.path); got != "kept\n" {
		t.Errorf("got %q", got)
	}
}

func testInputStaysOpen(t *testing.T, binary string) {
	s := start(t, binary, "10ms")
	s.send("whole\nunfinished") // one write to a pipe, so both are read together
	s.await(func() bool { return strings.Contains(read(t, s.path), "whole") })
	s.signal(syscall.SIGINT, "still open")
	must(t, s.cmd.Wait())
	if got := read(t, s.path); got != firstLine+"whole\nunfinished\n" {
		t.Errorf("got %q", got)
	}
}

func testSecondSignal(t *testing.T, binary string) {
	s := start(t, binary, "1h")
	s.signal(syscall.SIGTERM, "stopping")
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	if err := s.cmd.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("got %v", err)
	}
}

func testCrash(t *testing.T, binary string) {
	var input strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&input, i)
	}
	for range 100 { // until a crash comes before the last lines are written
		path := filepath.Join(t.TempDir(), "log")
		crash := exec.Command(binary, "-journal", path+".journal", "-crash-after", "1000", path)
		crash.Stdin = strings.NewReader(input.String() + "never taken\n")
		// The runtime prints "panic: " and the value in separate writes. A panic's status is 2.
		if out, err := crash.CombinedOutput(); crash.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "crashing on request") {
			t.Fatalf("got %v and %q, want a panic", err, out)
		}
		missing := 1000 - strings.Count(read(t, path), "\n")
		out, err := exec.Command(binary, "-journal", path+".journal", path).CombinedOutput()
		if got := read(t, path); err != nil || got != input.String() {
			t.Fatalf("the next run ended with %v and %q, and left %d of %d bytes", err, out, len(got), input.Len())
		}
		if missing > 0 {
			if want := fmt.Sprintf("recovered %d lines", missing); !strings.Contains(string(out), want) {
				t.Errorf("got %q, want %q", out, want)
			}
			return
		}
	}
	t.Error("no crash left a line in the journal")
}

func testBadInput(t *testing.T, binary string) {
	cases := map[string][]string{
		"usage: shipper": nil,
		"no such file":   {filepath.Join(t.TempDir(), "missing", "log")},
	}
	if _, err := os.Stat("/dev/full"); err == nil {
		cases["lost 2 of 2 lines"] = []string{"/dev/full"}
	}
	for want, args := range cases {
		cmd := exec.Command(binary, args...)
		cmd.Stdin = strings.NewReader("a\nb\n")
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%q: got %v and %q, want a failure with %q", args, err, out, want)
		}
	}
}

const firstLine = "ready\n"

type shipper struct {
	t      *testing.T
	ctx    context.Context
	cmd    *exec.Cmd
	path   string
	stdin  io.WriteCloser
	stderr *bufio.Scanner
}

// start returns a shipper that has written firstLine, and so handles signals.
func start(t *testing.T, binary, grace string) *shipper {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &shipper{t: t, ctx: ctx, path: filepath.Join(t.TempDir(), "log")}
	s.cmd = exec.CommandContext(ctx, binary, "-grace", grace, s.path)
	stderr, err := s.cmd.StderrPipe()
	must(t, err)
	s.stderr = bufio.NewScanner(stderr)
	s.stdin, err = s.cmd.StdinPipe()
	must(t, err)
	must(t, s.cmd.Start())
	s.send(firstLine)
	s.awaitOutput()
	return s
}

func (s *shipper) send(text string) {
	_, err := io.WriteString(s.stdin, text)
	must(s.t, err)
}

// signal sends sig, and waits for the shipper to answer it.
func (s *shipper) signal(sig os.Signal, answer string) {
	s.t.Helper()
	must(s.t, s.cmd.Process.Signal(sig))
	for s.stderr.Scan() {
		if strings.Contains(s.stderr.Text(), answer) {
			return
		}
	}
	s.t.Fatalf("after %v, it never said %q", sig, answer)
}

func (s *shipper) awaitOutput() {
	s.await(func() bool {
		info, err := os.Stat(s.path)
		return err == nil && info.Size() > 0
	})
}

// await polls, since nothing announces that another process has written to a file.
func (s *shipper) await(done func() bool) {
	for !done() {
		must(s.t, s.ctx.Err())
		time.Sleep(time.Millisecond)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
