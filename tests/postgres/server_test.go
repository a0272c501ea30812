package postgres

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// patience limits every wait. Only a test that fails uses it up.
const patience = time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls, for what happens in another process or on a real clock.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func unavailable(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("PERCORE_REQUIRE_POSTGRES") != "" {
		t.Fatalf("PERCORE_REQUIRE_POSTGRES is set, but %s", why)
	}
	t.Skip(why)
}

// findPrograms returns a directory that has both initdb and postgres.
func findPrograms(t *testing.T) string {
	dirs := []string{os.Getenv("PERCORE_POSTGRES_BIN")}
	if dirs[0] == "" {
		dirs, _ = filepath.Glob("/usr/lib/postgresql/*/bin") // Debian keeps them off the PATH
		dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	}
	for _, dir := range dirs {
		_, noInitdb := exec.LookPath(filepath.Join(dir, "initdb"))
		_, noPostgres := exec.LookPath(filepath.Join(dir, "postgres"))
		if filepath.IsAbs(dir) && noInitdb == nil && noPostgres == nil {
			return dir
		}
	}
	unavailable(t, "PostgreSQL's initdb and postgres were not found: install them (on Debian, apt-get install postgresql), "+
		"or give the absolute path of their directory in PERCORE_POSTGRES_BIN")
	return ""
}

// A server is a PostgreSQL of the test's own, with its data in a temporary directory.
type server struct {
	programs, dir string
	account       *syscall.SysProcAttr
	port          int
	password      string // other users of the machine can reach loopback too

	process *os.Process // nil while it is stopped
	exited  chan struct{}
}

func newServer(t *testing.T) *server {
	s := &server{programs: findPrograms(t), password: rand.Text()}
	for _, entry := range os.Environ() { // these would redirect pgx, and the server
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "") // restores it afterwards
			must(t, os.Unsetenv(name))
		}
	}

	// Not t.TempDir, which another user cannot enter. Nor, perhaps, root's TMPDIR.
	var parent string
	if os.Geteuid() == 0 {
		parent = "/tmp"
	}
	var err error
	s.dir, err = os.MkdirTemp(parent, "percore-postgres-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(s.dir)) })
	passwordFile := filepath.Join(s.dir, "password")
	must(t, os.WriteFile(passwordFile, []byte(s.password), 0o600))
	s.account = serverAccount(t, s.dir, passwordFile)
	initdb := s.command("initdb", "--username=percore", "--pwfile=password", "--auth=scram-sha-256", "--no-locale", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	must(t, listener.Close())
	t.Cleanup(func() { s.stop(t) })
	s.start(t)
	return s
}

func (s *server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), append([]string{"-D", "data"}, args...)...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.account
	cmd.Env = append(cmd.Environ(), "LC_ALL=C")
	return cmd
}

// start returns once the server's own file says that it listens. A dial could
// reach some other program that had taken the port.
func (s *server) start(t *testing.T) {
	cmd := s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port),
		"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	var log strings.Builder
	cmd.Stderr = &log
	must(t, cmd.Start())
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // its log says more than its status
	}()
	eventually(t, "PostgreSQL is ready", func() bool {
		select {
		case <-exited:
			s.process = nil
			t.Fatalf("PostgreSQL did not start:\n%s", &log)
		default:
		}
		status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
		return strings.Contains(string(status), "\nready")
	})
}

// stop is PostgreSQL's fast shutdown, which cuts off every client.
func (s *server) stop(t *testing.T) {
	if s.process != nil {
		must(t, s.process.Signal(os.Interrupt))
		<-s.exited
		s.process = nil
	}
}

// config is for connections that the server lists under the given name.
func (s *server) config(t *testing.T, name string) *pgx.ConnConfig {
	config, err := pgx.ParseConfig(fmt.Sprintf(
		"host=127.0.0.1 port=%d user=percore password=%s dbname=postgres sslmode=disable application_name=%s", s.port, s.password, name))
	must(t, err)
	return config
}

// count runs a query that yields one number, on a connection outside any pool.
func (s *server) count(t *testing.T, query string) (n int) {
	t.Helper()
	ctx := patientContext(t)
	c, err := pgx.ConnectConfig(ctx, s.config(t, "observer"))
	must(t, err)
	defer c.Close(ctx)
	must(t, c.QueryRow(ctx, query).Scan(&n))
	return n
}
