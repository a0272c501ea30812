//go:build unix

package writer_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/pprof"
	"syscall"
	"testing"
	"time"

	"github.com/percore/percore/slabwriter"
)

// awaitBlockedClose returns once a goroutine is waiting in a Writer's Close.
func awaitBlockedClose(t *testing.T) {
	blocked := regexp.MustCompile(`\[select.*\n(.+\n)*.*\(\*Writer\)\.Close\(`)
	for {
		var stacks bytes.Buffer
		if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
			t.Error(err)
			return
		}
		if blocked.Match(stacks.Bytes()) {
			return
		}
		runtime.Gosched()
	}
}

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
		go func() {
			awaitBlockedClose(t)
			os.Stderr.WriteString("closing\n")
		}()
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
	// Both delays are inputs, and only the real clock runs while a process is
	// stopped. The first is the stop. The second lets the child's overdue timers
	// fire before it sees progress.
	time.Sleep(stallTimeout * 5 / 4)
	must(t, child.Process.Signal(syscall.SIGCONT))
	time.Sleep(50 * time.Millisecond)
	got, err := io.ReadAll(stdout)
	if err := errors.Join(err, child.Wait()); err != nil || !bytes.Equal(got, all) {
		t.Errorf("the child ended with %v after %d of %d bytes", err, len(got), len(all))
	}
}
