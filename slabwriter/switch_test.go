package slabwriter_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestSetDestinationFlushesTheOldOne(t *testing.T) {
	old, next := &sink{t: t}, &sink{t: t}
	w := open(t, old, slabwriter.Config{FlushInterval: time.Hour})
	writeRecords(t, w, 0, 3)
	wantEqual(t, "a nil destination is refused", w.SetDestination(nil) != nil, true)
	wantErr(t, w.SetDestination(next), nil)
	writeRecords(t, w, 3, 5)
	wantErr(t, w.Close(), nil)
	old.want(records(0, 3))
	next.want(records(3, 5))
	wantEqual(t, "calls to the old one", old.methods(), "Write Flush Sync")
}

func TestSetDestinationLeavesAFailingOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := broken(t)
		next, heal := broken(t)
		w := open(t, old, slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.SetDestination(next), errDisk)
		write(t, w, record(1))
		time.AfterFunc(time.Second/2, heal) // RetryFor is whole again
		wantErr(t, w.Flush(), nil)
		next.want(records(0, 2))
		wantCounts(t, w, 2, 0, 0)
	})
}

func TestSetDestinationAbandonsAHungCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, release := hung(t)
		next := slow(t, time.Second/2)
		w := open(t, old, tenRecords(slabwriter.Config{BlockTimeout: time.Second}))
		writeRecords(t, w, 0, 11) // the last uses up BlockTimeout
		wantTakes(t, 5*time.Second, func() { wantErr(t, w.SetDestination(next), slabwriter.ErrStalled) })
		writeRecords(t, w, 11, 40)
		wantErr(t, w.Flush(), nil)
		next.want(slices.Concat(records(2, 10), records(11, 40)))
		release()
		wantErr(t, w.Close(), nil)
		synctest.Wait()
		old.want(records(0, 2)) // the memory that it held was not reused
		wantEqual(t, "calls to the old one", old.methods(), "Write")
		wantCounts(t, w, 37, 1, 2)
	})
}

func TestSetDestinationKeepsTheRestOfAHungSlab(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := hung(t)
		next := &sink{t: t}
		w := open(t, old, slabwriter.Config{MaxWrite: 1})
		writeRecords(t, w, 0, 5)
		switched := start(func() error { return w.SetDestination(next) })
		advance(time.Second)
		flushed := start(w.Flush)
		wantErr(t, <-switched, slabwriter.ErrStalled)
		wantErr(t, <-flushed, slabwriter.ErrStalled) // one of its records was lost
		next.want(records(1, 5))
		wantCounts(t, w, 4, 0, 1)
	})
}

func TestSetDestinationAbandonsAHungSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := &sink{t: t, onSync: func() error { time.Sleep(time.Hour); return nil }}, &sink{t: t}
		w := open(t, old, slabwriter.Config{})
		wantErr(t, w.Sync(), slabwriter.ErrStalled)
		write(t, w, record(0))
		wantTakes(t, 0, func() { wantErr(t, w.SetDestination(next), slabwriter.ErrStalled) })
		wantErr(t, w.Close(), nil)
		next.want(record(0))
		advance(time.Hour)
		wantEqual(t, "calls to the old one", old.methods(), "Flush Sync")
	})
}

func TestNewDestinationGetsNoPartOfARecord(t *testing.T) {
	for _, retryFor := range []time.Duration{time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			old, _ := cutAt(t, 300)
			next := &sink{t: t}
			w := open(t, old, slabwriter.Config{RetryFor: retryFor})
			writeRecords(t, w, 0, 3)
			wantErr(t, w.SetDestination(next), errDisk)
			write(t, w, record(3))
			wantErr(t, w.Close(), nil)
			next.want(records(1, 4))
			wantCounts(t, w, 4, 0, 0)
		})
	}
}

func TestSameDestinationHasItsCutRecordFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, heal := cutAt(t, 50)
		w := open(t, dst, slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.SetDestination(dst), errDisk)
		heal()
		write(t, w.Urgent(), record(1))
		dst.want(records(0, 2))
	})
}

func TestOversizeWriteOutlastsItsAbandonedCall(t *testing.T) {
	for _, abandon := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Close,
		func(w *slabwriter.Writer) error { return w.SetDestination(&sink{t: t}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, tenRecords(slabwriter.Config{}))
			result := startWrite(w, make([]byte, 5000))
			wantErr(t, abandon(w), slabwriter.ErrStalled)
			wantBlocked(t, result)
			release()
			wantErr(t, <-result, nil)
			wantCounts(t, w, 0, 0, 1)
		})
	}
}

func TestSyncWorksAgainAfterASwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := &sink{t: t, onSync: func() error { time.Sleep(time.Hour); return nil }}
		w := open(t, old, slabwriter.Config{})
		switched := make(chan error, 1)
		time.AfterFunc(time.Second, func() { switched <- w.SetDestination(&sink{t: t}) })
		wantErr(t, w.Sync(), slabwriter.ErrStalled)
		wantErr(t, <-switched, slabwriter.ErrStalled)
		wantErr(t, w.Sync(), nil)
		advance(time.Hour)
	})
}

func TestFailoverFromOnErrorLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := cutAt(t, 50)
		next, switched := &sink{t: t}, make(chan error)
		var w *slabwriter.Writer
		w = open(t, old, slabwriter.Config{OnError: func(error) {
			time.Sleep(300 * time.Millisecond)
			calls := len(old.writes())
			var err error
			wantTakes(t, 0, func() { err = w.SetDestination(next) })
			wantEqual(t, "further tries", len(old.writes())-calls, 1)
			switched <- err
		}})
		for i := range 1000 {
			write(t, w, record(i))
			time.Sleep(time.Millisecond)
		}
		wantErr(t, <-switched, errDisk)
		wantErr(t, w.Close(), nil)
		next.want(records(0, 1000))
	})
}

// A Flush that has used up StallTimeout on retries has not shown that calls hang.
func TestFailoverAfterAStalledFlushLosesNothing(t *testing.T) {
	for _, pause := range []time.Duration{0, 30 * time.Millisecond, 60 * time.Millisecond, 90 * time.Millisecond, 120 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			old := &sink{t: t, onWrite: func(int, []byte) (int, error) { time.Sleep(50 * time.Millisecond); return 0, errDisk }}
			next := &sink{t: t}
			w := open(t, old, slabwriter.Config{RetryFor: time.Hour})
			writeRecords(t, w, 0, 100)
			wantErr(t, w.Flush(), slabwriter.ErrStalled)
			advance(pause) // to meet the output in a call, and between two
			wantErr(t, w.SetDestination(next), errDisk)
			wantErr(t, w.Close(), nil)
			next.want(records(0, 100))
		})
	}
}

func TestSwitchToTheSameFailingDestinationKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, heal := cutAt(t, 250)
		dst.onFlush = func() error { time.Sleep(time.Millisecond); return nil }
		w := open(t, dst, slabwriter.Config{})
		writeRecords(t, w, 0, 5)
		flushed := start(w.Flush)
		first, second := start(func() error { return w.SetDestination(dst) }), start(func() error { return w.SetDestination(dst) })
		wantErr(t, <-first, errDisk)
		wantErr(t, <-second, errDisk)
		heal()
		wantErr(t, <-flushed, nil)
		dst.want(records(0, 5))
		wantCounts(t, w, 5, 0, 0)
	})
}

func TestSyncErrorOfTheOldDestinationGoesToTheNextSync(t *testing.T) {
	for syncErr, want := range map[error]error{
		errDisk:                              errDisk,
		fmt.Errorf("sync: %w", os.ErrClosed): nil,
		errors.Join(os.ErrClosed, errDisk):   errDisk,
	} {
		for _, next := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Sync, (*slabwriter.Writer).Close} {
			w := open(t, &sink{t: t, onSync: func() error { return syncErr }}, slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, w.SetDestination(io.Discard), nil)
			wantErr(t, w.Flush(), nil)
			wantErr(t, next(w), want)
			wantErr(t, next(w), nil)
		}
	}
}

// A file reports a failed write-back to one fsync only.
func TestLateSyncErrorOfAnOwnedDestinationGoesToTheNextSync(t *testing.T) {
	for _, call := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Sync, (*slabwriter.Writer).Reopen} {
		synctest.Test(t, func(t *testing.T) {
			var failed bool
			r := &remote{t: t, onSync: func() error {
				if failed {
					return nil
				}
				failed = true
				time.Sleep(10 * time.Second)
				return errDisk
			}}
			w := own(t, r.open, slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, call(w), slabwriter.ErrStalled)
			advance(time.Minute)
			wantErr(t, w.Sync(), errDisk)
			wantErr(t, w.Sync(), nil)
		})
	}
}
