package experiments

import (
	"strings"
	"testing"

	"github.com/percore/percore/lab/measure"
)

func TestAllocBreakEvenNeedsAClearWinAtEveryLargerSize(t *testing.T) {
	win, tie, rough := &measure.Estimate{Hi: 0.9}, &measure.Estimate{Hi: 1.1}, &measure.Estimate{Hi: 0.9, Rough: true}
	for want, ratios := range map[string][]*measure.Estimate{
		"every size":   {win, win, win, win, win, win},
		"by 1024":      {win, win, tie, win, win, win},
		"is not shown": {win, win, win, win, win, rough},
	} {
		if got := allocBreakEven(ratios); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
