package writers_test

import (
	"io"
	"testing"

	"github.com/percore/percore/lab/rivals/slabs/slabtest"
	"github.com/percore/percore/lab/rivals/writers"
	"github.com/percore/percore/slabwriter"
)

// The diode is left out: it loses records by design, and the experiment counts them.
func TestStressWholeRecordsNoneLost(t *testing.T) {
	ours := func(cfg slabwriter.Config) slabtest.Subject {
		return slabtest.Subject{Ordered: !cfg.Unordered, Open: func(dst io.Writer) io.WriteCloser {
			w, err := slabwriter.NewWriter(dst, cfg)
			if err != nil {
				t.Error(err)
			}
			return w
		}}
	}
	for name, subject := range map[string]slabtest.Subject{
		"zap":        {Open: writers.NewZap, Ordered: true},
		"bufio":      {Open: writers.NewBufio, Ordered: true, SplitsRecords: true},
		"ticket":     {Open: func(dst io.Writer) io.WriteCloser { return writers.NewTicket(dst) }, Ordered: true},
		"slabwriter": ours(slabwriter.Config{}),
		"unordered":  ours(slabwriter.Config{Unordered: true}),
	} {
		t.Run(name, func(t *testing.T) { slabtest.Run(t, subject) })
	}
}
