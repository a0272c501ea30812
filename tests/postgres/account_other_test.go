//go:build !linux

package postgres

import (
	"os"
	"runtime"
	"syscall"
	"testing"
)

// serverAccount runs the server's programs as the test's own user.
func serverAccount(t *testing.T, _ ...string) *syscall.SysProcAttr {
	if runtime.GOOS == "windows" || os.Geteuid() == 0 {
		unavailable(t, "this test starts PostgreSQL only on Unix, and for root only on Linux")
	}
	return nil
}
