//go:build unix

package writer_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestStoppedProcessIsNoStall(t *testing.T) {
	const childEnv, total, stallTimeout = "WRITER_TEST_STOPPED", 10_000, 2 * time.Second
	var all []byte
	for number := range total {
		all = append(all, recordOf(number, 200)...)
	}
	if os.Getenv(childEnv) != "" {
		w, err := slabwriter.NewWriter(os.Stdout, slabwriter.Config{StallTimeout: stallTimeout})
		must(t, err)
		for line := range bytes.Lines(all) {
			_, err := w.Write(line)
			must(t, err)
		}
		time.AfterFunc(50*time.Millisecond, func() { os.Stderr.WriteString("closing\n") })
		must(t, w.Close())
		os.Exit(0)
	}

	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStoppedProcessIsNoStall$")
	child.Env = append(os.Environ(), childEnv+"=1")
	stdout, outErr := child.StdoutPipe()
	stderr, errErr := child.StderrPipe()
	must(t, errors.Join(outErr, errErr, child.Start()))
	_, err := bufio.NewReader(stderr).ReadString('\n')
	must(t, errors.Join(err, child.Process.Signal(syscall.SIGSTOP)))
	time.Sleep(stallTimeout * 5 / 4)
	must(t, child.Process.Signal(syscall.SIGCONT))
	time.Sleep(50 * time.Millisecond) // the child's timers get to fire before it sees progress
	got, err := io.ReadAll(stdout)
	if err := errors.Join(err, child.Wait()); err != nil || !bytes.Equal(got, all) {
		t.Errorf("the child ended with %v after %d of %d bytes", err, len(got), len(all))
	}
}
