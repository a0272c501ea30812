package experiments

import (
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
