//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package journal_test

import (
	"errors"
	"io"
	"testing"

	"github.com/percore/percore/slabwriter"
)

func TestJournalIsUnsupported(t *testing.T) {
	_, newErr := slabwriter.NewWriter(io.Discard, slabwriter.Config{Journal: "journal"})
	_, fileErr := slabwriter.OpenFile("log", slabwriter.Config{Journal: "journal"})
	_, recoverErr := slabwriter.Recover("journal", io.Discard)
	for _, err := range []error{newErr, fileErr, recoverErr} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got error %v", err)
		}
	}
}
