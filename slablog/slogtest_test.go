package slablog_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"testing/slogtest"

	"github.com/percore/percore/slabwriter"
)

func TestSlogtest(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		var out bytes.Buffer
		w := newWriter(t, &out, slabwriter.Config{})
		slogtest.Run(t, func(*testing.T) slog.Handler {
			out.Reset()
			return f.ours(w, nil)
		}, func(t *testing.T) (fields map[string]any) {
			must(t, w.Flush())
			if f.name == "text" {
				return parseText(out.String())
			}
			must(t, json.Unmarshal(out.Bytes(), &fields))
			return fields
		})
	})
}

// parseText reads a text record that has no quoted spaces.
func parseText(line string) map[string]any {
	fields := map[string]any{}
	for field := range strings.FieldsSeq(line) {
		path, value, _ := strings.Cut(field, "=")
		keys, group := strings.Split(path, "."), fields
		for _, name := range keys[:len(keys)-1] {
			if group[name] == nil {
				group[name] = map[string]any{}
			}
			group = group[name].(map[string]any)
		}
		group[keys[len(keys)-1]] = value
	}
	return fields
}
