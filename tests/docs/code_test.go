package docs

import (
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestGoBlocksAreCompiled(t *testing.T) {
	for _, fault := range uncompiledBlocks(t, repository(t)) {
		t.Error(fault)
	}
}

// uncompiledBlocks reports each Go block that is not a run of whole lines in a
// compiled file.
func uncompiledBlocks(t *testing.T, repo fs.FS) (faults []string) {
	sources := compiledSources(t, repo)
	for _, p := range readPages(t, repo) {
		for _, block := range p.goBlocks {
			lines := strings.Split(block.text, "\n")
			found := 0 // the most lines, from the first, that one file has
			for found < len(lines) && anyHas(sources, lines[:found+1]) {
				found++
			}
			if found < len(lines) {
				faults = append(faults, fmt.Sprintf(
					"%s:%d: no compiled Go file has this block; it differs from line %d on: %q. Copy it from an Example or a test",
					p.name, block.line, block.line+1+found, lines[found]))
			}
		}
	}
	return faults
}

func anyHas(sources, lines []string) bool {
	run := "\n" + strings.Join(lines, "\n") + "\n"
	return slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, run) })
}

// compiledSources returns, without indentation, the Go files that the tests compile
// on linux/amd64. Of the testdata directories only poolvet's count, which its tests
// type-check.
func compiledSources(t *testing.T, repo fs.FS) (sources []string) {
	linux := build.Default
	linux.GOOS, linux.GOARCH, linux.JoinPath = "linux", "amd64", path.Join
	linux.OpenFile = func(name string) (io.ReadCloser, error) { return repo.Open(name) }

	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := entry.Name()
		if entry.IsDir() && (base[0] == '.' || base[0] == '_' || base == "testdata" && !strings.HasPrefix(name, "poolvet/")) {
			return fs.SkipDir
		}
		if entry.IsDir() || path.Ext(name) != ".go" {
			return nil
		}
		if isCompiled, err := linux.MatchFile(path.Dir(name), base); !isCompiled {
			return err
		}
		text, err := fs.ReadFile(repo, name)
		sources = append(sources, "\n"+strings.Join(trimmedLines(string(text)), "\n")+"\n")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

// repositoryWith returns a repository whose only contents are these files.
func repositoryWith(files map[string]string) fs.FS {
	repo := fstest.MapFS{"README.md": {}, "CONTRIBUTING.md": {}, "docs/empty.md": {}}
	for name, text := range files {
		repo[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return repo
}

func TestUncompiledBlockIsReported(t *testing.T) {
	const (
		text   = "# A page\n\n```sh\nls\n```\n\n```go\na := 1\nuse(a)\n```\n"
		source = "package p\n\nfunc f() {\n\ta := 1\n\tuse(a)\n}\n"
	)
	for _, c := range []struct {
		name, file, source string
		differsAt          int // 0 if the block is compiled
	}{
		{"indented", "p/p_test.go", source, 0},
		{"with CRLF", "p/p.go", strings.ReplaceAll(source, "\n", "\r\n"), 0},
		{"poolvet's testdata", "poolvet/testdata/p.go", source, 0},
		{"a line differs", "p/p.go", strings.Replace(source, "use(a)", "use(b)", 1), 9},
		{"a line between", "p/p.go", strings.Replace(source, "use(a)", "a++\nuse(a)", 1), 9},
		{"a part of a line", "p/p.go", strings.Replace(source, "a := 1", "// a := 1", 1), 8},
		{"other testdata", "p/testdata/p.go", source, 8},
		{"an ignored directory", "_p/p.go", source, 8},
		{"an ignored file", "p/p.go", "//go:build ignore\n\n" + source, 8},
		{"not Go", "p/p.txt", source, 8},
	} {
		for _, name := range []string{"README.md", "CONTRIBUTING.md", "docs/a.md"} {
			faults := uncompiledBlocks(t, repositoryWith(map[string]string{name: text, c.file: c.source}))
			want := fmt.Sprintf("%s:7: no compiled Go file has this block; it differs from line %d on", name, c.differsAt)
			switch {
			case c.differsAt == 0 && len(faults) > 0:
				t.Errorf("%s: got %q, want no fault", c.name, faults)
			case c.differsAt > 0 && (len(faults) != 1 || !strings.HasPrefix(faults[0], want)):
				t.Errorf("%s: got %q, want %q", c.name, faults, want)
			}
		}
	}
}

func TestUnclosedBlockIsAnError(t *testing.T) {
	_, err := readPage(repositoryWith(map[string]string{"a.md": "text\n```go\nf()\n"}), "a.md")
	if err == nil || !strings.HasPrefix(err.Error(), "a.md:2: ") {
		t.Errorf("got %v, want an error at a.md:2", err)
	}
}
