// Command api compares the exported API of packages with a baseline, or adds to
// that baseline. scripts/api runs it on percore's public packages.
//
//	api check|update DIR MODULE PACKAGE...
//
// The baseline is a sorted text file in DIR for each package, with a line for each
// thing that a user's code can rely on. A compatible change only adds lines, so a
// line that is recorded but no longer true is a break.
package main

import (
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	commands := map[string]func(string, api) error{"check": check, "update": update}
	if len(os.Args) < 5 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: api check|update DIR MODULE PACKAGE...")
		os.Exit(2)
	}
	present, err := load(os.Args[3], os.Args[4:])
	if err == nil {
		err = commands[os.Args[1]](os.Args[2], present)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// An api holds the lines of each package, by the package's path within the module.
type api map[string][]string

// without returns the lines of a that b lacks, each behind its package's path.
func (a api) without(b api) (lines []string) {
	for _, pkg := range slices.Sorted(maps.Keys(a)) {
		for _, line := range a[pkg] {
			if !slices.Contains(b[pkg], line) {
				lines = append(lines, pkg+": "+line)
			}
		}
	}
	return lines
}

// load describes the packages from the compiler's export data.
func load(module string, paths []string) (api, error) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
		list.Stderr = os.Stderr
		file, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("compiling %s: %w", path, err)
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	present := api{}
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		present[strings.TrimPrefix(path, module+"/")] = describe(pkg)
	}
	return present, nil
}

func readBaseline(dir string) (api, error) {
	recorded, files := api{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		pkg, isBaseline := strings.CutSuffix(name, ".txt")
		if err != nil || !isBaseline {
			return err
		}
		text, err := fs.ReadFile(files, name)
		recorded[pkg] = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the baseline in %s: %w", dir, err)
	}
	return recorded, nil
}

const (
	breakMessage    = "The API broke. These lines of the baseline no longer hold, so restore what they describe:"
	additionMessage = "These lines are not in the baseline. If they are meant, run scripts/api update and commit api/:"
)

// check fails unless the baseline in dir is exactly the present API.
func check(dir string, present api) error {
	recorded, err := readBaseline(dir)
	if err != nil {
		return err
	}
	return errors.Join(
		report(breakMessage, recorded.without(present)),
		report(additionMessage, present.without(recorded)),
	)
}

// update makes the present API the baseline in dir. If that would drop a line, it
// fails and writes nothing.
func update(dir string, present api) error {
	recorded, err := readBaseline(dir)
	if err != nil {
		return err
	}
	if err := report(breakMessage, recorded.without(present)); err != nil {
		return fmt.Errorf("%w\nNothing was recorded. A line that no release has had may be deleted by hand", err)
	}
	for pkg, lines := range present {
		name := filepath.Join(dir, pkg+".txt")
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// report returns an error that lists the lines, or nil if there are none.
func report(message string, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return errors.New(message + "\n\t" + strings.Join(lines, "\n\t"))
}
