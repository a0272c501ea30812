package slabwriter_test

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestStallTimeoutsDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Minute)
		w := open(t, dst, slabwriter.Config{})
		for i := range 2 { // progress restores the wait
			write(t, w, record(i))
			wantTakes(t, 5*time.Second, func() {
				wantErr(t, w.Flush(), slabwriter.ErrStalled)
				wantErr(t, w.Sync(), slabwriter.ErrStalled)
			})
			advance(time.Minute)
			dst.want(records(0, i+1))
		}
		write(t, w, record(2))
		wantTakes(t, 5*time.Second, func() {
			wantErr(t, w.Flush(), slabwriter.ErrStalled)
			wantErr(t, w.Close(), slabwriter.ErrStalled)
		})
		advance(time.Minute)
	})
}

func TestSlowProgressIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, 4*time.Second), slabwriter.Config{MaxWrite: 1})
		writeRecords(t, w, 0, 10)
		wantTakes(t, 40*time.Second, func() { wantErr(t, w.Close(), nil) })
	})
}

func TestNegativeStallTimeoutWaitsForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, 1000*time.Hour), slabwriter.Config{StallTimeout: -1})
		write(t, w, record(0))
		wantErr(t, w.Close(), nil)
	})
}

func TestStallNamesTheFailureAndDoesNotOutliveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, heal := broken(t)
		w := open(t, dst, slabwriter.Config{RetryFor: time.Minute})
		write(t, w, record(0))
		err := w.Flush()
		wantErr(t, err, slabwriter.ErrStalled)
		wantErr(t, err, errDisk)
		advance(time.Hour)
		heal()
		write(t, w, record(1))
		wantEqual(t, "stalled", errors.Is(w.Close(), slabwriter.ErrStalled), false)
		dst.want(record(1))
	})
}

func TestStallEndsWhenNothingIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Second)
		dst.onSync = func() error { time.Sleep(time.Minute); return errDisk }
		w := open(t, dst, slabwriter.Config{FlushInterval: time.Hour})
		wantErr(t, w.Sync(), slabwriter.ErrStalled)
		write(t, w, record(0))
		advance(time.Minute) // the Sync has failed, and the record is gathering company
		dst.onSync = nil
		wantErr(t, w.Close(), nil)
		dst.want(record(0))
	})
}

func TestCallThatHasJustReturnedIsNotAbandoned(t *testing.T) {
	setProcs(t, 1) // so that output has had no turn since the release
	for _, next := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Flush,
		(*slabwriter.Writer).Close,
		func(w *slabwriter.Writer) error { return w.SetDestination(io.Discard) },
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, tenRecords(slabwriter.Config{}))
			writeRecords(t, w, 0, 10)
			wantErr(t, w.Flush(), slabwriter.ErrStalled)
			release()
			wantErr(t, next(w), nil)
			dst.want(records(0, 10))
		})
	}
}

func TestStallsDoNotAddUpOnADestinationThatFailsAndThenHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := &sink{t: t, onWrite: func(call int, _ []byte) (int, error) {
			if call > 0 {
				<-t.Context().Done()
			}
			return 0, errDisk
		}}
		w := open(t, old, slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.Flush(), slabwriter.ErrStalled)
		wantTakes(t, 0, func() { wantErr(t, w.SetDestination(io.Discard), slabwriter.ErrStalled) })
	})
}
