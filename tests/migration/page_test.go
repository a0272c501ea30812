package migration

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestPageShowsThisCode(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	code := read("pools_test.go") + read("writers_test.go")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/migration.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no Go code")
	}
	for _, block := range blocks {
		if !strings.Contains(code, "\n"+block[1]) {
			t.Errorf("the page has code that is not compiled here:\n%s", block[1])
		}
	}
}
