package docs

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// repository returns the files of the checkout.
func repository(t *testing.T) fs.FS {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	// The go command repeats a cached test only for a change to a file whose path
	// starts with the test's module. Cleaning this path would hide the pages from it.
	return os.DirFS(dir + "/../..")
}

// A page is what the checks need of a Markdown file.
type page struct {
	name     string
	goBlocks []excerpt
	links    []excerpt // their targets
	anchors  map[string]bool
}

// An excerpt is text that starts at a line of a page.
type excerpt struct {
	line int
	text string
}

func readPages(t *testing.T, repo fs.FS) (pages []page) {
	t.Helper()
	names, err := fs.Glob(repo, "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no page in docs (error: %v)", err)
	}
	for _, name := range append(names, "README.md", "CONTRIBUTING.md") {
		p, err := readPage(repo, name)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, p)
	}
	return pages
}

var (
	fence    = regexp.MustCompile("^(```+|~~~+) *(\\w*)")
	heading  = regexp.MustCompile(`^#+ +(.*)`)
	codeSpan = regexp.MustCompile("`[^`]*`")
	// A link's text may start on an earlier line, so this matches only its end. The
	// second form is the definition of a reference.
	link = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
)

func readPage(repo fs.FS, name string) (page, error) {
	text, err := fs.ReadFile(repo, name)
	if err != nil {
		return page{}, err
	}
	p := page{name: name, anchors: map[string]bool{}}
	lines := trimmedLines(string(text))
	for i := 0; i < len(lines); i++ {
		if open := fence.FindStringSubmatch(lines[i]); open != nil {
			start := i + 1 // the index of the block's first line, and the number of the fence's
			for i = start; i < len(lines) && lines[i] != open[1]; {
				i++
			}
			if i == len(lines) {
				return page{}, fmt.Errorf("%s:%d: this code block is never closed", name, start)
			}
			if language := strings.ToLower(open[2]); language == "go" || language == "golang" {
				p.goBlocks = append(p.goBlocks, excerpt{start, strings.Join(lines[start:i], "\n")})
			}
			continue
		}
		if title := heading.FindStringSubmatch(lines[i]); title != nil {
			p.addAnchor(title[1])
		}
		for _, target := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(lines[i], "code"), -1) {
			p.links = append(p.links, excerpt{i + 1, target[1] + target[2]})
		}
	}
	return p, nil
}

// addAnchor names a heading as GitHub does: in lower case, with hyphens for spaces,
// without punctuation, and with a number if the name is taken.
func (p *page) addAnchor(title string) {
	base := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
	anchor := base
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprint(base, "-", n)
	}
	p.anchors[anchor] = true
}

// trimmedLines returns the lines of text without their indentation.
func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
