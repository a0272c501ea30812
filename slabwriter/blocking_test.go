package slabwriter_test

import (
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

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

func TestNewDestinationStartsWithAWholeBlockTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := hung(t)
		next := slow(t, 2*time.Second)
		w := open(t, old, tenRecords(slabwriter.Config{BlockTimeout: 6 * time.Second}))
		writeRecords(t, w, 0, 10)
		long := startWrite(w, make([]byte, 2000))
		wantErr(t, w.SetDestination(next), slabwriter.ErrStalled)
		wantErr(t, <-long, nil) // dropped, having waited mostly for the old one
		writeRecords(t, w, 10, 20)
		wantErr(t, w.Close(), nil)
		wantCounts(t, w, 18, 1, 2)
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
