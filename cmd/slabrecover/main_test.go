//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/slabwriter"
)

const (
	// asCommandEnv makes the test binary the command.
	asCommandEnv = "SLABRECOVER_TEST_AS_COMMAND"

	lines = "first\nsecond\nthird\n"
)

func TestMain(m *testing.M) {
	if os.Getenv(asCommandEnv) != "" {
		main()
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// leftBehind returns the path of a journal that holds the lines.
func leftBehind(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "journal")
	j, err := journal.Open(path, journal.Create)
	must(t, err)
	defer j.Close()
	must(t, j.Start(1000))
	for i, line := range strings.SplitAfterN(lines, "\n", 3) {
		j.OpenSlab(100*i, []byte(line))
	}
	return path
}

func content(t *testing.T, path string) []byte {
	p, err := os.ReadFile(path)
	must(t, err)
	return p
}

// runTo runs the command, and checks its status and that standard error has says,
// or is empty if that is.
func runTo(t *testing.T, stdout io.Writer, status int, says string, args ...string) {
	t.Helper()
	// A binary for another architecture needs its emulator named; see scripts/platforms.
	command := append(append(strings.Fields(os.Getenv("PERCORE_TEST_EXEC")), os.Args[0]), args...)
	child := exec.Command(command[0], command[1:]...)
	child.Env = append(os.Environ(), asCommandEnv+"=1", "GORACE=atexit_sleep_ms=0")
	var stderr strings.Builder
	child.Stdout, child.Stderr = stdout, &stderr
	err := child.Run()
	if child.ProcessState.ExitCode() != status || !strings.Contains(stderr.String(), says) || says == "" && stderr.Len() > 0 {
		t.Fatalf("slabrecover %q ended with %v and said %q, want status %d and %q", args, err, &stderr, status, says)
	}
}

func want(t *testing.T, output string, status int, says string, args ...string) {
	t.Helper()
	var stdout strings.Builder
	if runTo(t, &stdout, status, says, args...); stdout.String() != output {
		t.Fatalf("slabrecover %q printed %q, want %q", args, &stdout, output)
	}
}

func TestPrintsRecordsOnce(t *testing.T) {
	path := leftBehind(t)
	want(t, lines, 0, "", path)
	want(t, "", 0, "", path)
	want(t, "", 0, "", path+".missing")
	want(t, "", 0, "", "-keep", path+".missing")
}

func TestKeepChangesNothing(t *testing.T) {
	path := leftBehind(t)
	before := content(t, path)
	must(t, os.Chmod(path, 0o400))
	if want(t, lines, 0, "", "-keep", path); !bytes.Equal(content(t, path), before) {
		t.Error("the file has changed")
	}
}

func TestUsage(t *testing.T) {
	want(t, "", 0, "usage: slabrecover [-keep] JOURNAL", "-h")
	want(t, "", 2, "not defined: -all", "-all", "journal")
	for _, args := range [][]string{nil, {""}, {"one", "two"}, {"journal", "-keep"}} {
		want(t, "", 2, "want the path of one journal", args...)
	}
}

func TestDamageIsReportedUntilItIsMended(t *testing.T) {
	path := leftBehind(t)
	must(t, os.WriteFile(path, bytes.Replace(content(t, path), []byte("second"), []byte("SECOND"), 1), 0o600))
	want(t, "first\nthird\n", 1, path+": the journal is damaged", "-keep", path)
	want(t, "first\nthird\n", 1, path+": the journal is damaged", path)
	want(t, "", 0, "", path)
}

func TestRefusalsSayWhy(t *testing.T) {
	busy := leftBehind(t)
	w, err := slabwriter.NewWriter(io.Discard, slabwriter.Config{Journal: busy})
	must(t, err)
	defer w.Close()
	log, link := busy+".log", busy+".link"
	must(t, errors.Join(os.WriteFile(log, []byte(lines), 0o600), os.Symlink(leftBehind(t), link)))
	for path, says := range map[string]string{
		busy: "the journal is in use", log: "the file is not a journal", link: "a journal must not be a symbolic link",
	} {
		want(t, "", 1, path+": "+says, path)
		want(t, "", 1, path+": "+says, "-keep", path)
	}
}

func TestBrokenPipeLosesNothing(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	must(t, r.Close())
	path := leftBehind(t)
	runTo(t, w, 1, "broken pipe", "-keep", path)
	runTo(t, w, 1, "broken pipe", path)
	want(t, lines, 0, "", path)
}
