package main_test

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed testdata/user.go
var program string

const finding = "user.go:9:2: a view of buf is returned, but the deferred Release at line 7 gives it back"

// TestCommand runs the command both ways on a module outside the checkout.
func TestCommand(t *testing.T) {
	library, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	tool := filepath.Join(t.TempDir(), "poolvet.exe")
	if out, err := exec.Command("go", "build", "-o", tool, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}

	dir := t.TempDir()
	write(t, dir, "user.go", program)
	write(t, dir, "go.mod", fmt.Sprintf("module user\ngo 1.26.0\nrequire %[1]s v0.0.0\nreplace %[1]s => %[2]q\n",
		"github.com/percore/percore", library))

	for name, args := range map[string][]string{
		"alone":   {tool, "./..."},
		"vettool": {"go", "vet", "-vettool=" + tool, "./..."},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
			out, err := cmd.CombinedOutput()
			if _, failed := errors.AsType[*exec.ExitError](err); !failed {
				t.Errorf("got error %v, want a non-zero exit status", err)
			}
			if !strings.Contains(string(out), finding) || strings.Count(string(out), "gives it back") != 1 {
				t.Errorf("got %q, want only %q", out, finding)
			}
		})
	}
}

// TestManual keeps the manual's example the same as the one that TestCommand runs.
func TestManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/misuse.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```go")[1:]
	if len(blocks) == 0 || !strings.Contains(string(manual), finding) {
		t.Errorf("the manual lacks the example or its finding, %q", finding)
	}
	for _, block := range blocks {
		if code, _, _ := strings.Cut(block, "```"); !strings.Contains(program, code) {
			t.Errorf("this block is not in testdata/user.go:%s", code)
		}
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
