package main_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const program = `package user

import "github.com/percore/percore/bytepool"

func Greeting() []byte {
	buf := bytepool.NewBuffer()
	defer buf.Release()
	buf.WriteString("hello")
	return %s
}
`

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

	for _, test := range []struct{ name, result, finding string }{
		{"view", "buf.Bytes()", "user.go:9:2: a view of buf is returned, but the deferred Release at line 7 gives it back"},
		{"copy", "[]byte(buf.String())", ""},
	} {
		dir := t.TempDir()
		write(t, dir, "user.go", fmt.Sprintf(program, test.result))
		write(t, dir, "go.mod", fmt.Sprintf("module user\ngo 1.26.0\nrequire %[1]s v0.0.0\nreplace %[1]s => %[2]q\n",
			"github.com/percore/percore", library))

		for name, args := range map[string][]string{
			"alone":   {tool, "./..."},
			"vettool": {"go", "vet", "-vettool=" + tool, "./..."},
		} {
			t.Run(test.name+"/"+name, func(t *testing.T) {
				cmd := exec.Command(args[0], args[1:]...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
				out, err := cmd.CombinedOutput()
				_, failed := errors.AsType[*exec.ExitError](err)
				switch {
				case test.finding == "" && (err != nil || len(out) > 0):
					t.Errorf("got %v and %q, want success and no output", err, out)
				case test.finding != "" && (!failed || !strings.Contains(string(out), test.finding)):
					t.Errorf("got %v and %q, want failure and %q", err, out, test.finding)
				}
			})
		}
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
