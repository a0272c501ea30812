package slabwriter_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestMaxWrite(t *testing.T) {
	for limit, want := range map[int][]int{
		0: {1800}, 1: {200, 200, 200, 1000, 200}, 399: {200, 200, 200, 1000, 200},
		400: {400, 200, 1000, 200}, 1200: {600, 1200},
	} {
		dst := &sink{t: t}
		w := open(t, dst, slabwriter.Config{MaxWrite: limit, FlushInterval: time.Hour})
		for i, size := range []int{200, 200, 200, 1000, 200} {
			write(t, w, sized(0, i, size))
		}
		wantErr(t, w.Close(), nil)
		var got []int
		for _, call := range dst.writes() {
			got = append(got, len(call))
		}
		if !slices.Equal(got, want) {
			t.Errorf("MaxWrite %d: calls of %v bytes, want %v", limit, got, want)
		}
		wantInOrder(t, parse(t, dst.bytes()))
	}
}

func TestShortWritesAreResumed(t *testing.T) {
	for _, short := range []error{nil, io.ErrShortWrite} {
		dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
			if p[len(p)-1] != '\n' {
				t.Error("a call ends inside a record")
			}
			if len(p) <= 37 {
				return len(p), nil
			}
			return 37, short
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{RetryFor: -1}))
		writeRecords(t, w, 0, 100)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 100))
		stats := w.Stats()
		wantEqual(t, "stats", stats, slabwriter.Stats{
			Records: 100, Written: 100, WrittenBytes: 100 * recordSize, WriteCalls: uint64(len(dst.writes())),
			WaitTime: stats.WaitTime,
		})
	}
}
