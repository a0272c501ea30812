package slabwriter_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestOwedNoticeFollowsTheFirstGoodCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			if call < 2 { // at the gap, and again with the next record
				return 0, errDisk
			}
			return len(p), nil
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice, RetryFor: -1}))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		write(t, w, record(0))
		advance(time.Minute)
		write(t, w, record(1))
		advance(time.Minute)
		dst.want(append(notice(nil, 1), record(1)...))
		wantCounts(t, w, 1, 1, 1)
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

func TestLossKeepsItsFirstAndLastCause(t *testing.T) {
	causes := []error{errDisk, io.ErrClosedPipe, errors.New("no space"), errors.New("no space")}
	dst := &sink{t: t, onWrite: func(call int, _ []byte) (int, error) { return 0, causes[call] }}
	w := open(t, dst, slabwriter.Config{MaxWrite: 1, RetryFor: -1})
	writeRecords(t, w, 0, 2)
	err := w.Flush()
	wantErr(t, err, errDisk)
	wantErr(t, err, io.ErrClosedPipe)

	writeRecords(t, w, 2, 4)
	err = w.Flush()
	wantEqual(t, "an old cause is repeated", errors.Is(err, errDisk), false)
	wantEqual(t, "mentions of one cause", strings.Count(err.Error(), "no space"), 1)
}

func TestOversizeRecordCutAtCloseIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := cutAt(t, 300)
		w := open(t, dst, tenRecords(slabwriter.Config{RetryFor: time.Hour}))
		result := startWrite(w, make([]byte, 5000))
		wantErr(t, w.Close(), slabwriter.ErrStalled)
		wantErr(t, <-result, nil) // ErrClosed would say that none of it was taken
		wantCounts(t, w, 0, 0, 1)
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
