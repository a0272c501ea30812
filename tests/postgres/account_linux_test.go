package postgres

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"
)

// serverAccount says how to start the server's programs, and makes files theirs.
// PostgreSQL refuses to run as root. If the test dies, the server stops at once.
func serverAccount(t *testing.T, files ...string) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return attr
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	must(t, err)
	for _, file := range files {
		must(t, os.Chown(file, uid, gid))
	}
	attr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return attr
}
