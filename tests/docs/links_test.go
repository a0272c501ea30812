package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"testing"
)

func TestLinksResolve(t *testing.T) {
	for _, fault := range brokenLinks(t, repository(t)) {
		t.Error(fault)
	}
}

func brokenLinks(t *testing.T, repo fs.FS) (faults []string) {
	for _, p := range readPages(t, repo) {
		for _, target := range p.links {
			if err := resolve(repo, p.name, target.text); err != nil {
				faults = append(faults, fmt.Sprintf("%s:%d: broken link %s: %v", p.name, target.line, target.text, err))
			}
		}
	}
	return faults
}

// resolve follows a link from the named page. It does not follow one to another site.
func resolve(repo fs.FS, name, target string) error {
	u, err := url.Parse(target)
	if err != nil || u.IsAbs() {
		return err
	}
	if u.Path != "" {
		name = path.Join(path.Dir(name), u.Path)
	}
	if _, err := fs.Stat(repo, name); err != nil {
		return fmt.Errorf("there is no %s", name)
	}
	if u.Fragment == "" || path.Ext(name) != ".md" {
		return nil
	}
	p, err := readPage(repo, name)
	if err == nil && !p.anchors[u.Fragment] {
		return fmt.Errorf("%s has no such heading", name)
	}
	return err
}

func TestBrokenLinkIsReported(t *testing.T) {
	got := brokenLinks(t, repositoryWith(map[string]string{
		"docs/b.md": "# In `a/b`, at last\n## Twice\n## Twice\n```sh\n# comment\n```\n",
		"docs/a.md": "# Top\n" +
			"[good](b.md#in-ab-at-last) [good](b.md#twice-1) [good](#top) [good](../README.md) [good](../docs)\n" +
			"[elsewhere](https://example.com/c.md) `f[int](x)`\n" +
			"[bad](c.md) and [`bad`](#twice)\n" +
			"[bad](b.md#comment) ![bad](../../b.md)\n" +
			"[bad]: README.md\n" +
			"```\nf[int](x)\n```\n",
	}))
	want := []string{
		"docs/a.md:4: broken link c.md: there is no docs/c.md",
		"docs/a.md:4: broken link #twice: docs/a.md has no such heading",
		"docs/a.md:5: broken link b.md#comment: docs/b.md has no such heading",
		"docs/a.md:5: broken link ../../b.md: there is no ../b.md",
		"docs/a.md:6: broken link README.md: there is no docs/README.md",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
