package slabwriter_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestWriteDoesNotKeepItsArgument(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{SlabSize: 512, MaxBytes: 4096})
	var want []byte
	for i, size := range []int{200, 200, 1000, 5000} {
		p := sized(0, i, size)
		want = append(want, p...)
		write(t, w, p)
		clear(p)
		if n, err := w.WriteString(string(sized(1, i, size))); n != size || err != nil {
			t.Fatalf("WriteString = %d, %v", n, err)
		}
		want = append(want, sized(1, i, size)...)
	}
	wantErr(t, w.Close(), nil)
	dst.want(want)
}

func TestEmptyWriteIsNoRecord(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{})
	write(t, w, nil)
	write(t, w.Urgent(), nil)
	_, err := w.WriteString("")
	wantErr(t, err, nil)
	wantErr(t, w.Close(), nil)
	wantEqual(t, "stats", w.Stats(), slabwriter.Stats{})
}

func TestEveryLengthAroundTheLimits(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{SlabSize: 64, MaxBytes: 200, MaxWrite: 1})
	var want []string
	for first := 1; first <= 70; first++ {
		for _, second := range []int{1, 59 - first, 60 - first, 61 - first, 130 + first, 131 + first} {
			for _, size := range []int{first, max(1, second)} {
				p := bytes.Repeat([]byte{byte(len(want))}, size)
				want = append(want, string(p))
				write(t, w, p)
			}
			wantErr(t, w.Flush(), nil)
		}
	}
	wantEqual(t, "one call for each record", slices.Equal(dst.writes(), want), true)
}

func TestTrickleIsBatchedUpToFlushInterval(t *testing.T) {
	for setting, interval := range map[time.Duration]time.Duration{0: 10 * time.Millisecond, time.Minute: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t}
			w := open(t, dst, slabwriter.Config{FlushInterval: setting})
			for batch := range 3 {
				for i := range 10 {
					wantEqual(t, "calls", len(dst.writes()), batch)
					write(t, w, record(10*batch+i))
					advance(interval / 10)
				}
				dst.want(records(0, 10*batch+10))
				advance(time.Duration(batch) * interval)
			}
			wantEqual(t, "calls", dst.methods(), "Write Write Write")
		})
	}
}

func TestFullSlabGoesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		writeRecords(t, open(t, dst, tenRecords(slabwriter.Config{})), 0, 3)
		synctest.Wait()
		dst.want(records(0, 2))
	})
}

func TestIdleWriterWakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		healthy := &sink{t: t}
		dead, _ := broken(t)
		for _, dst := range []*sink{healthy, dead} {
			w := open(t, dst, slabwriter.Config{DropNotice: notice})
			synctest.Wait()
			wantEqual(t, "asleep when new", w.Asleep(), true)
			write(t, w, record(0))
			_, err := w.Urgent().Write(make([]byte, 5<<20))
			wantErr(t, err, slabwriter.ErrTooLarge)
			advance(2 * time.Second)
			wantEqual(t, "asleep after use", w.Asleep(), true)
		}
	})
}

func TestBlockedWritesKeepTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		writeRecords(t, w, 0, 10)
		long := sized(0, 10, 2000) // needs the whole budget
		results := []<-chan error{startWrite(w, long), startWrite(w, record(11)), startWrite(w, record(12))}
		advance(time.Hour)
		for _, result := range results {
			wantBlocked(t, result)
		}
		wantEqual(t, "stats", w.Stats(), slabwriter.Stats{Records: 10, WriteCalls: 1, QueuedBytes: 10 * recordSize, Waiting: 3})
		release()
		for _, result := range results {
			wantErr(t, <-result, nil)
		}
		wantErr(t, w.Close(), nil)
		dst.want(slices.Concat(records(0, 10), long, records(11, 13)))
	})
}

func TestBlockedWriteDoesNotWaitForFlushInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, io.Discard, slabwriter.Config{SlabSize: 1000, MaxBytes: 1000, FlushInterval: time.Hour})
		wantTakes(t, 0, func() {
			write(t, w, record(0))
			write(t, w, sized(0, 1, 1000))
			writeRecords(t, w, 2, 100)
		})
	})
}

func TestDropWhenFullShedsTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true}))
		wantTakes(t, 0, func() { writeRecords(t, w, 0, 100) })
		release()
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 10))
		wantCounts(t, w, 10, 90, 0)
	})
}

func TestBlockTimeoutsDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, time.Minute), tenRecords(slabwriter.Config{BlockTimeout: time.Second}))
		wantTakes(t, 0, func() { writeRecords(t, w, 0, 10) })
		wantTakes(t, time.Second, func() { writeRecords(t, w, 10, 20) })
		advance(time.Minute)
		wantTakes(t, 0, func() { writeRecords(t, w, 20, 22) })
		wantTakes(t, time.Second, func() { writeRecords(t, w, 22, 30) })
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantCounts(t, w, 12, 18, 0)
	})
}

func TestRoomWithinBlockTimeoutIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, time.Second), tenRecords(slabwriter.Config{BlockTimeout: 2 * time.Second}))
		writeRecords(t, w, 0, 100)
		wantErr(t, w.Close(), nil)
		wantCounts(t, w, 100, 0, 0)
	})
}

func TestTimedOutLongRecordLetsOthersIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{BlockTimeout: time.Second}))
		writeRecords(t, w, 0, 2)
		long := startWrite(w, sized(0, 2, 2000))
		advance(time.Second / 2)
		wantTakes(t, time.Second/2, func() { write(t, w, record(3)) })
		wantErr(t, <-long, nil)
		wantEqual(t, "dropped", w.Stats().Dropped, 1)
	})
}

func TestLongRecordIsQueuedWithinMaxBytes(t *testing.T) {
	for _, size := range []int{1001, 10_000, slabwriter.MaxSharedSlab + 1} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, slabwriter.Config{SlabSize: 1000, MaxBytes: size, DropWhenFull: true})
			write(t, w, sized(0, 0, size))
			write(t, w, record(1))
			wantEqual(t, "queued", w.Stats().QueuedBytes, size)
			release()
			wantErr(t, w.Close(), nil)
			dst.want(sized(0, 0, size))
			wantCounts(t, w, 1, 1, 0)
		})
	}
}

func TestOversizeRecordGoesFromTheCallersSlice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		huge := sized(0, 1, 5000)
		var borrowed bool
		dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
			borrowed = borrowed || &p[0] == &huge[0]
			time.Sleep(time.Minute)
			return len(p), nil
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		write(t, w, record(0))
		wantTakes(t, 2*time.Minute, func() {
			result := startWrite(w, huge)
			write(t, w, record(2))
			wantEqual(t, "queued", w.Stats().QueuedBytes, 2*recordSize)
			wantErr(t, <-result, nil)
		})
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantEqual(t, "written in place", borrowed, true)
		dst.want(slices.Concat(record(0), huge, record(2)))
		wantCounts(t, w, 3, 0, 0)
	})
}

func TestOversizeRecordIsRefusedWithoutEndlessWaits(t *testing.T) {
	for _, cfg := range []slabwriter.Config{{DropWhenFull: true}, {BlockTimeout: time.Hour}, {}} {
		w := open(t, io.Discard, tenRecords(cfg))
		to := io.Writer(w)
		if !cfg.DropWhenFull && cfg.BlockTimeout == 0 {
			to = w.Urgent()
		}
		n, err := to.Write(make([]byte, tenRecords(cfg).MaxBytes+1))
		wantErr(t, err, slabwriter.ErrTooLarge)
		wantEqual(t, "n", n, 0)
		wantCounts(t, w, 0, 1, 0)
	}
}

func TestUrgentIsAWriteAndAFlush(t *testing.T) {
	setProcs(t, 8)
	for _, unordered := range []bool{false, true} {
		dst := &sink{t: t}
		w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour, Unordered: unordered})
		for round := range 20 {
			var wg sync.WaitGroup
			for g := range 8 {
				wg.Go(func() { write(t, w, sized(1+g, round, recordSize)) })
			}
			wg.Wait()
			write(t, w.Urgent(), record(round))
			got := parse(t, dst.bytes())
			wantEqual(t, "records", len(got), 9*(round+1))
			wantEqual(t, "last record", got[len(got)-1], id{0, round})
			wantEqual(t, "flushed", strings.HasSuffix(dst.methods(), "Write Flush"), true)
		}
	}
}

func TestUrgentWaitsForRoomInEveryMode(t *testing.T) {
	for _, cfg := range []slabwriter.Config{{}, {DropWhenFull: true}, {BlockTimeout: time.Millisecond}} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, tenRecords(cfg))
			writeRecords(t, w, 0, 10)
			result := startWrite(w.Urgent(), record(10))
			advance(4 * time.Second)
			wantBlocked(t, result)
			release()
			wantErr(t, <-result, nil)
			dst.want(records(0, 11))
		})
	}
}

func TestUrgentGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		writeRecords(t, w, 0, 9)
		wantTakes(t, 5*time.Second, func() {
			for i, want := range []int{recordSize, 0, 0} { // only the first finds room
				n, err := w.Urgent().Write(record(9 + i))
				wantErr(t, err, slabwriter.ErrStalled)
				wantEqual(t, "n", n, want)
			}
		})
		release()
		synctest.Wait()
		dst.want(records(0, 10))
		wantCounts(t, w, 10, 2, 0)
	})
}

func TestUnorderedUsesAllItsRoom(t *testing.T) {
	setProcs(t, 64)
	synctest.Test(t, func(t *testing.T) {
		dst, _ := hung(t)
		w := open(t, dst, slabwriter.Config{Unordered: true, DropWhenFull: true})
		var wg sync.WaitGroup
		for range 64 {
			wg.Go(func() { writeRecords(t, w, 0, 150) }) // 46% of MaxBytes
		}
		wg.Wait()
		wantEqual(t, "dropped", w.Stats().Dropped, 0)
	})
}

func TestOutputGetsATurnOnOneProcessor(t *testing.T) {
	setProcs(t, 1)
	w := open(t, io.Discard, slabwriter.Config{MaxBytes: 256 << 10, DropWhenFull: true})
	p := record(0)
	for range 50_000 {
		write(t, w, p)
	}
	if s := w.Stats(); s.Dropped > s.Records/4 {
		t.Errorf("a destination that costs nothing lost %d of %d records", s.Dropped, s.Records)
	}
}

func TestStatsAsJSON(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour})
	writeRecords(t, w, 0, 3)
	wantErr(t, w.Flush(), nil)
	write(t, w, record(3))
	got, err := json.Marshal(w.Stats())
	wantErr(t, err, nil)
	wantEqual(t, "JSON", string(got), `{"records":4,"written":3,"dropped":0,"failed":0,`+
		`"written_bytes":600,"write_calls":1,"write_errors":0,"queued_bytes":200,`+
		`"waiting":0,"wait_time_ns":0,"recovered":0}`)
}
