package slabwriter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/proc"
	"github.com/percore/percore/slabwriter"
)

func TestWriteWithRoomTakesNoMutex(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour})
	write(t, w, record(0))
	unlock := w.Lock()
	writeRecords(t, w, 1, 100)
	unlock()
	wantErr(t, w.Close(), nil)
	dst.want(records(0, 100))
}

func TestProducerStoppedInMidRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		write(t, w, record(0))
		resume := w.Reserve(record(1))
		wantTakes(t, 0, func() { writeRecords(t, w, 2, 10) })
		flushed := start(w.Flush)
		advance(time.Second) // the clock moves only if nothing spins
		wantBlocked(t, flushed)
		dst.want(nil)
		resume()
		wantErr(t, <-flushed, nil)
		dst.want(records(0, 10))
		wantCounts(t, w, 10, 0, 0)
	})
}

func TestProducerStoppedAfterOverflowing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		writeRecords(t, w, 0, 2)
		resume := w.Reserve(record(99))
		flushed := start(w.Flush)
		wantTakes(t, 0, func() { writeRecords(t, w, 2, 10) })
		advance(time.Second)
		wantBlocked(t, flushed)
		resume()
		wantErr(t, <-flushed, nil)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 10))
	})
}

func TestProducerStoppedBeforeReserving(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour})
	write(t, w, record(0))
	resume := w.LoadLane()
	wantErr(t, w.Flush(), nil)
	wantEqual(t, "a free slab took a record", resume(record(99)), false)
	write(t, w, record(1))
	wantEqual(t, "the reopened slab took a record", resume(record(2)), true)
	wantErr(t, w.Close(), nil)
	wantEqual(t, "a closed writer's slab took a record", resume(record(99)), false)
	dst.want(records(0, 3))
	wantCounts(t, w, 3, 0, 0)
}

func TestCloseDoesNotHangOnStoppedProducer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		w := open(t, dst, slabwriter.Config{})
		write(t, w, record(0))
		resume := w.Reserve(record(1))
		wantErr(t, w.Close(), slabwriter.ErrStalled)
		resume()
		dst.want(nil)
		wantCounts(t, w, 0, 0, 2)
	})
}

func TestLayout(t *testing.T) {
	wantEqual(t, "size of a commit counter", slabwriter.CommitCounterSize, proc.CacheLine)
	if gap := min(slabwriter.BytesBeforeCursor, slabwriter.BytesAfterCursor); gap < proc.CacheLine {
		t.Errorf("the cursor has a neighbour %d bytes away", gap)
	}
}

func TestOnlyLockstepBacksOff(t *testing.T) {
	wantEqual(t, "with every other record overlapped", slabwriter.Crowded(func(i int) bool { return i%2 == 0 }, 1000, 60), 0)
	wantEqual(t, "with bursts of overlaps", slabwriter.Crowded(func(i int) bool { return i%20 < 8 }, 1000, 60), 0)
	wantEqual(t, "with the first 100 overlapped", slabwriter.Crowded(func(i int) bool { return i < 100 }, 1000, 60), 92)
	wantEqual(t, "the same, where pauses gain little", slabwriter.Crowded(func(i int) bool { return i < 100 }, 1000, 10), 11)
}
