package experiments_test

import (
	"log"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/lmittmann/tint"
	"golang.org/x/term"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// This example is for docs/slog.md. It is not among slablog's own, because the
// library's module has no dependencies.
func Example_developmentConsole() {
	w, err := slabwriter.NewWriter(os.Stderr, slabwriter.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()

	var handler slog.Handler = slablog.NewJSONHandler(w, nil)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		handler = tint.NewTextHandler(os.Stderr, &tint.Options{Level: slog.LevelDebug})
	}
	slog.SetDefault(slog.New(handler))
}

func TestSlogPageShowsCompiledCode(t *testing.T) {
	var texts []string // with all white space made alike
	for _, name := range []string{"../../docs/slog.md", "../../slablog/example_test.go", "slog_page_test.go"} {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, strings.Join(strings.Fields(string(text)), " "))
	}
	sections, examples := strings.Split(texts[0], "```go "), strings.Join(texts[1:], " ")
	if len(sections) == 1 {
		t.Error("the page has no Go code")
	}
	for _, section := range sections[1:] {
		if code, _, _ := strings.Cut(section, "```"); !strings.Contains(examples, code) {
			t.Errorf("no example has this code: %s", code)
		}
	}
}
