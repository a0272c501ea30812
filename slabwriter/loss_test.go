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

func TestLossIsReportedOnceByTheNextFlush(t *testing.T) {
	for _, next := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Flush, (*slabwriter.Writer).Sync, (*slabwriter.Writer).Close,
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, heal := broken(t)
			w := open(t, dst, slabwriter.Config{})
			write(t, w, record(0))
			advance(time.Minute)
			heal()
			write(t, w, record(1))
			advance(time.Minute)
			wantErr(t, next(w), errDisk)
			wantErr(t, next(w), nil)
			dst.want(record(1))
		})
	}
}

func TestEveryWaitingFlushHearsOfALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := broken(t)
		w := open(t, dst, slabwriter.Config{})
		for _, result := range []<-chan error{startWrite(w.Urgent(), record(0)), start(w.Flush), start(w.Sync)} {
			wantErr(t, <-result, errDisk)
		}
	})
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

func TestUrgentWriteDoesNotUseUpTheReportOfALoss(t *testing.T) {
	for _, next := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Flush, (*slabwriter.Writer).Sync, (*slabwriter.Writer).Close,
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, heal := broken(t)
			w := open(t, dst, slabwriter.Config{})
			wantErr(t, <-startWrite(w.Urgent(), record(0)), errDisk)
			heal()
			if err := <-startWrite(w.Urgent(), record(1)); err != nil { // it may report the loss too
				wantErr(t, err, errDisk)
			}
			wantErr(t, next(w), errDisk)
			wantErr(t, next(w), nil)
		})
	}
}

// The Writer closes that destination, so no later Flush can save what it held.
func TestFailedFlushOfAnOwnedBufferIsALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onFlush: func() error { return errDisk }}
		var hooks observer
		w := own(t, r.open, hooks.watch(slabwriter.Config{}))
		wantErr(t, <-startWrite(w.Urgent(), record(0)), errDisk)
		wantErr(t, w.Close(), errDisk)
		hooks.wantOneOutage(t, errDisk, 0)
		r.wantAllClosed()
	})
}
