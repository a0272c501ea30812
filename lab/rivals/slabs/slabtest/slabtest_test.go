package slabtest_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/percore/percore/lab/rivals/slabs/slabtest"
)

// A tamperer holds every record until Close, and delivers what tamper makes of them.
type tamperer struct {
	dst     io.Writer
	records [][]byte
	tamper  func([][]byte) [][]byte
}

func (w *tamperer) Write(p []byte) (int, error) {
	w.records = append(w.records, bytes.Clone(p))
	return len(p), nil
}

func (w *tamperer) Close() error {
	for _, record := range w.tamper(w.records) {
		if _, err := w.dst.Write(record); err != nil {
			return err
		}
	}
	return nil
}

func TestCheckFindsEachFault(t *testing.T) {
	for want, tamper := range map[string]func([][]byte) [][]byte{
		"lost":            func(r [][]byte) [][]byte { return r[1:] },
		"twice":           func(r [][]byte) [][]byte { return append(r, r[5]) },
		"torn":            func(r [][]byte) [][]byte { r[5] = r[5][:10]; return r },
		"overtaken":       func(r [][]byte) [][]byte { r[5], r[6] = r[6], r[5]; return r },
		"inside a record": func(r [][]byte) [][]byte { return slices.Replace(r, 5, 6, r[5][:10], r[5][10:]) },
	} {
		open := func(dst io.Writer) io.WriteCloser { return &tamperer{dst: dst, tamper: tamper} }
		err := slabtest.Check(slabtest.Subject{Open: open, Ordered: true}, 1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
