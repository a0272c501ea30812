package pool_test

import (
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/percore/percore/internal/cache"
)

const inliningAdvice = `A fast path that is not inlined whole runs at about half its speed.
To see which function is over its budget (80, or 800 for a literal that is called once), run
	go build -gcflags=all=-m=2 ./pool/testdata/user 2>&1 | grep percore | grep 'cannot inline'
Then move what is rare into a function whose name ends in Slow. If nothing is over its budget,
read the end of internal/cache/fast.go.`

var (
	functionStart = regexp.MustCompile(`(?m)^(\S.*) STEXT`)
	call          = regexp.MustCompile(`\tCALL\t(.+)`)
	// A fast path may call the runtime, a slow path, a hook through a register, and
	// record, which is itself checked.
	allowedCall = regexp.MustCompile(`^runtime\.|(Slow|\.record)\(SB\)$|^[A-Z]+[0-9]*$`)
	fastPath    = regexp.MustCompile(strings.Join([]string{
		`/user\.[A-Z]\w*(\[.*\])?$`,
		`/user\.Deferred\.deferwrap1$`,
		// These are what a method value or an interface calls.
		`/pool\.\(\*(Pool|Local)\[[^g].*\]\)\.(Get|GetIdle|Put)$`,
		`/bytepool\.(Fixed|Pointers|\(\*Pool\))\.(Get|Put)$`,
		`/bytepool\.\(\*firstSize\)\.record$`,
		`/bytepool\.\(\*Buffer\)\.Release$`,
	}, "|"))
)

// The fast paths are fast only if a user's package inlines them whole, and a
// small edit here or a new compiler can undo that.
func TestFastPathsInline(t *testing.T) {
	if cache.Instrumented || testing.Short() || runtime.GOARCH != "amd64" {
		t.Skip("reads the compiler's output for the default build on amd64")
	}
	out, err := exec.Command("go", "build", "-gcflags=-S", "./testdata/user", "../bytepool").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	bodies := functionStart.Split(string(out), -1)[1:]
	pinning := 0
	for i, start := range functionStart.FindAllStringSubmatch(string(out), -1) {
		if !fastPath.MatchString(start[1]) {
			continue
		}
		if strings.Contains(bodies[i], "runtime.procPin") {
			pinning++
		}
		for _, c := range call.FindAllStringSubmatch(bodies[i], -1) {
			if !allowedCall.MatchString(c[1]) && !strings.Contains(c[1], "/user.") {
				t.Errorf("%s calls %s", start[1], c[1])
			}
		}
	}
	if t.Failed() {
		t.Log(inliningAdvice)
	}
	if pinning < 20 {
		t.Errorf("only %d functions pin: has the form of the compiler's output changed?", pinning)
	}
}
