package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/percore/percore/tests/sim/swap"
)

// The commands themselves take minutes, and run in .ci/run. These tests notice at once
// when a change to the library has broken them.

func root(t *testing.T) string {
	t.Helper()
	dir, err := libraryRoot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEveryMutantFitsTheSource(t *testing.T) {
	dir := root(t)
	for _, m := range mutants {
		if _, err := m.plant(dir); err != nil {
			t.Errorf("%s: %v", m.fault, err)
		}
	}
}

func TestFailureIsReplayedByItsSeed(t *testing.T) {
	m := mutant{file: "pool/bounded_serve.go", right: "b.announceIdle() return true", wrong: "return true"}
	replaced, err := m.plant(root(t))
	if err != nil {
		t.Fatal(err)
	}
	program, err := build(t.Context(), t.TempDir(), "explore", replaced)
	if err != nil {
		t.Fatal(err)
	}
	explore := func(args ...string) string {
		out, err := exec.Command(program, args...).CombinedOutput()
		if err == nil {
			t.Fatalf("explore %v passed:\n%s", args, out)
		}
		return string(out)
	}
	found := explore("-run", "bounded/queue", "-n", "100000")
	seed := regexp.MustCompile(`-seed (\d+)`).FindStringSubmatch(found)
	if seed == nil {
		t.Fatalf("no seed in:\n%s", found)
	}
	_, failure, _ := strings.Cut(found, "FAIL ")
	replayed := explore("-run", "bounded/queue", "-seed", seed[1])
	if !strings.Contains(failure, "deadlock") || !strings.HasSuffix(replayed, failure) {
		t.Errorf("exploration found:\n%s\nand the replay:\n%s", found, replayed)
	}

	// A step's place must be its line in the source on disk.
	source, err := os.ReadFile(filepath.Join(root(t), "pool/bounded_get.go"))
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(source), "if b.queueing.Load() {")
	step := `pool/bounded_get.go:` + strconv.Itoa(1+strings.Count(before, "\n")) + ` +Load`
	if !regexp.MustCompile(step).MatchString(replayed) {
		t.Errorf("no step matches %q in:\n%s", step, replayed)
	}
}

func TestWhatTheMachineCannotSeeIsRefused(t *testing.T) {
	source := "package pool\n\nimport \"sync\"\n\nvar once sync.Once\n"
	replaced := map[string][]byte{filepath.Join(root(t), "pool/doc.go"): []byte(source)}
	_, err := swap.Overlay(t.TempDir(), replaced, module+"/pool")
	if err == nil || !strings.Contains(err.Error(), "doc.go:5:15: the simulator does not support sync.Once") {
		t.Errorf("Overlay = %v", err)
	}
}
