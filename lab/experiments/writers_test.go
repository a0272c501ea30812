package experiments

import (
	"bytes"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWritersStallCountsAgainstEveryRecordItDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ms = time.Millisecond
		got := make([]time.Duration, 6)
		if err := writersPace(new(writersStaller), 5*ms, got); err != nil {
			t.Fatal(err)
		}
		if want := []time.Duration{20 * ms, 15 * ms, 10 * ms, 5 * ms, 0, 0}; !slices.Equal(got, want) {
			t.Errorf("latencies %v, want %v", got, want)
		}
	})
}

func TestWritersWarmUpSwallowsOnlyItsOwnBytes(t *testing.T) {
	var delivered bytes.Buffer
	d := newWritersWarmUp(&delivered)
	for _, p := range [][]byte{make([]byte, writersWarmUpRecords*slabsRecordSize-2), []byte("..ab"), []byte("cd")} {
		if n, err := d.Write(p); n != len(p) || err != nil {
			t.Fatalf("Write of %d bytes = %d, %v", len(p), n, err)
		}
	}
	if got := delivered.String(); got != "abcd" {
		t.Errorf("delivered %q, want abcd", got)
	}
}
