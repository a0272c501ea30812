package slabwriter_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func wantUrgent(t *testing.T, w *slabwriter.Writer, p []byte, wait time.Duration, wantN int, want error) {
	t.Helper()
	began := time.Now()
	n, err := w.Urgent().Write(p)
	wantErr(t, err, want)
	wantEqual(t, "count", n, wantN)
	wantEqual(t, "time taken", time.Since(began), wait)
}

func TestUrgentTimeoutLimitsTheWaitOnASlowDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout, bytesPerSecond = 100 * time.Millisecond, 250_000
		dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
			time.Sleep(time.Duration(len(p)) * time.Second / bytesPerSecond)
			return len(p), nil
		}}
		w := open(t, dst, slabwriter.Config{DropWhenFull: true, UrgentTimeout: timeout})
		fillUp(t, w)
		wantUrgent(t, w, sized(1, 0, recordSize), timeout, recordSize, slabwriter.ErrStalled)
		advance(5 * time.Second) // progress, but not past all that was queued
		wantUrgent(t, w, sized(1, 1, recordSize), 0, recordSize, slabwriter.ErrStalled)
		advance(15 * time.Second)
		wantUrgent(t, w, sized(1, 2, recordSize), recordSize*time.Second/bytesPerSecond, recordSize, nil)
		fillUp(t, w)
		wantUrgent(t, w, sized(1, 3, recordSize), timeout, recordSize, slabwriter.ErrStalled)
		wantErr(t, w.Close(), nil)
		for i := range 4 {
			wantEqual(t, "copies of an urgent record", bytes.Count(dst.bytes(), sized(1, i, recordSize)), 1)
		}
	})
}

func TestReserveKeepsRoomForUrgentRecords(t *testing.T) {
	for _, cfg := range []slabwriter.Config{
		{MaxBytes: 4 << 20}, {MaxBytes: 4 << 20, Unordered: true}, {MaxBytes: 64 << 10}, {MaxBytes: 100_000},
		{MaxBytes: 64 << 10, SlabSize: 64 << 10}, {MaxBytes: 64 << 10, SlabSize: 32 << 10}, {MaxBytes: 1 << 20, SlabSize: 4096},
	} {
		t.Run(fmt.Sprint(cfg.MaxBytes, cfg.SlabSize, cfg.Unordered), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cfg.DropWhenFull, cfg.UrgentTimeout = true, time.Millisecond
				dst, release := hung(t)
				w := open(t, dst, cfg)
				taken := 0
				for ; ; taken++ {
					fillUp(t, w)
					n, err := w.Urgent().Write(sized(1, taken, recordSize))
					if wantErr(t, err, slabwriter.ErrStalled); n == 0 {
						break
					}
				}
				if s := w.Stats(); taken*(recordSize+4) < cfg.MaxBytes/16 || s.QueuedBytes > cfg.MaxBytes {
					t.Errorf("%d urgent records found room: %+v", taken, s)
				}
				release()
				wantErr(t, w.Close(), nil)
				var urgent []id
				for _, r := range parse(t, dst.bytes()) {
					if r.source == 1 {
						urgent = append(urgent, r)
					}
				}
				wantEqual(t, "urgent records", wantInOrder(t, urgent)[1], taken)
			})
		})
	}
}

func TestUrgentRecordTakesTheReserveOnlyIfItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, slabwriter.Config{MaxBytes: 64 << 10, SlabSize: 64 << 10, DropWhenFull: true, UrgentTimeout: -1})
		write(t, w.Urgent(), record(0))
		synctest.Wait() // its slab is in a call now
		write(t, w.Urgent(), record(1))
		release()
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 2))
	})
}

func TestUrgentWritePassesBlockedWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, slabwriter.Config{MaxBytes: 64 << 10, UrgentTimeout: time.Second})
		blocked := start(func() error { writeRecords(t, w, 0, 1000); return nil })
		wantBlocked(t, blocked)
		wantUrgent(t, w, sized(1, 0, recordSize), time.Second, recordSize, slabwriter.ErrStalled)
		release()
		wantErr(t, <-blocked, nil)
		wantErr(t, w.Close(), nil)
		counts := wantInOrder(t, parse(t, dst.bytes()))
		wantEqual(t, "records", [2]int{counts[0], counts[1]}, [2]int{1000, 1})
	})
}

func TestRecordThatNeedsTheReserveCountsAsOversize(t *testing.T) {
	const maxBytes = 64 << 10
	long := sized(0, 0, maxBytes-maxBytes/16+1)
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Second)
		w := open(t, dst, slabwriter.Config{MaxBytes: maxBytes, UrgentTimeout: time.Hour})
		wantTakes(t, time.Second, func() { write(t, w, long) }) // from the caller's slice

		w = open(t, dst, slabwriter.Config{MaxBytes: maxBytes, UrgentTimeout: time.Hour, DropWhenFull: true})
		wantErr(t, <-startWrite(w, long), slabwriter.ErrTooLarge)
		wantUrgent(t, w, long, time.Second, len(long), nil)
		wantCounts(t, w, 1, 1, 0)
	})
}

func TestUrgentTimeoutCoversTheWaitForRoomAndForOutput(t *testing.T) {
	long := sized(1, 0, 20<<10) // too long for the reserve
	for call, wantN := range map[time.Duration]int{300 * time.Millisecond: len(long), time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			dst := slow(t, call)
			w := open(t, dst, slabwriter.Config{MaxBytes: 64 << 10, DropWhenFull: true, UrgentTimeout: time.Second})
			fillUp(t, w)
			wantUrgent(t, w, long, time.Second, wantN, slabwriter.ErrStalled)
			wantUrgent(t, w, make([]byte, 60<<10), 0, 0, slabwriter.ErrStalled)
			wantErr(t, w.Shutdown(t.Context()), nil)
			wantEqual(t, "it arrived", bytes.Contains(dst.bytes(), long), wantN > 0)
			wantEqual(t, "dropped", w.Stats().Dropped, uint64(3-wantN/len(long)))
		})
	}
}

func TestShorterStallTimeoutStillApplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, slabwriter.Config{UrgentTimeout: time.Hour})
		wantUrgent(t, w, record(0), 5*time.Second, recordSize, slabwriter.ErrStalled)
		release()
	})
}

func TestUrgentTimeoutIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, time.Second), slabwriter.Config{UrgentTimeout: time.Millisecond})
		wantUrgent(t, w, record(0), time.Millisecond, recordSize, slabwriter.ErrStalled)
		wantErr(t, w.Flush(), nil)
	})
}

func TestNegativeUrgentTimeoutNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Second)
		w := open(t, dst, slabwriter.Config{MaxBytes: 64 << 10, UrgentTimeout: -1, FlushInterval: time.Hour})
		write(t, w, record(0))
		wantUrgent(t, w, record(1), 0, recordSize, nil)
		advance(time.Second)
		dst.want(records(0, 2))
		wantEqual(t, "calls", dst.methods(), "Write Flush")

		long := sized(0, 2, 40<<10)
		wantUrgent(t, w, long, 0, len(long), nil)
		wantUrgent(t, w, long, 0, 0, slabwriter.ErrStalled)
		wantErr(t, w.Close(), nil)
		wantCounts(t, w, 3, 1, 0)
	})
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
