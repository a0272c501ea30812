package pool_test

import (
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/percore/percore/internal/cache"
)

// The fast paths are fast only if a user's package inlines them whole, and a
// small edit here or a new compiler can undo that.
func TestFastPathsInline(t *testing.T) {
	if cache.Instrumented || testing.Short() || runtime.GOARCH != "amd64" {
		t.Skip("reads the compiler's output for the default build on amd64")
	}
	out, err := exec.Command("go", "build", "-gcflags=-S", "./testdata/user").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	_, code, _ := strings.Cut(string(out), "user.Use STEXT")
	code, _, _ = strings.Cut(code, " STEXT")
	calls := regexp.MustCompile(`\tCALL\t(\S+)`).FindAllStringSubmatch(code, -1)
	if len(calls) == 0 {
		t.Fatalf("no calls in:\n%s", code)
	}
	allowed := regexp.MustCompile(`^runtime\.|Slow\(SB\)$|^[A-Z]+[0-9]*$`)
	for _, call := range calls {
		if !allowed.MatchString(call[1]) {
			t.Errorf("not inlined: %s", call[1])
		}
	}
}
