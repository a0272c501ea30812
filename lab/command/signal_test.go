//go:build unix

package command

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/percore/percore/lab/measure"
)

// TestCtrlC runs Main in a child process, whose second experiment signals it
// and then hangs.
func TestCtrlC(t *testing.T) {
	const childEnv = "LAB_TEST_CHILD"
	if os.Getenv(childEnv) != "" {
		os.Args = os.Args[:1]
		Main(twoFakes[0], fake("hangs", func(r *measure.Round) {
			r.Check(syscall.Kill(os.Getpid(), syscall.SIGINT))
			select {}
		}))
	}
	tmp := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestCtrlC$")
	child.Env = append(os.Environ(), childEnv+"=1", "TMPDIR="+tmp)
	out, err := child.CombinedOutput()
	if child.ProcessState.ExitCode() != exitInterrupted || !strings.Contains(string(out), "Title of first") {
		t.Errorf("%v:\n%s", err, out)
	}
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		t.Errorf("left %v behind (%v)", left, err)
	}
}
