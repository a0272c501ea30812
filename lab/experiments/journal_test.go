package experiments

import (
	"slices"
	"strings"
	"testing"
)

func TestJournalCompareFindsEachFault(t *testing.T) {
	record := func(g, seq int) []byte { return journalRecord(nil, g, seq) }
	accepted := []byte{0, 1, 0, 0, 1}
	content := slices.Concat(record(0, 0), record(1, 0), record(1, 0), record(2, 0), record(0, 2), record(1, 1)[:50])
	if lost, repeated, torn := journalCompare(accepted, content); lost != 2 || repeated != 1 || torn != 1 {
		t.Errorf("%d lost, %d repeated and %d torn; want 2, 1 and 1", lost, repeated, torn)
	}
}

func TestJournalChildThatFailsSaysWhy(t *testing.T) {
	if !journalIsSupported {
		t.Skip("the experiment does not run on this system")
	}
	if _, err := journalKillChild("unknown", t.TempDir(), 1); err == nil || !strings.Contains(err.Error(), `no writer is named "unknown"`) {
		t.Errorf("got %v, want the child's complaint", err)
	}
}
