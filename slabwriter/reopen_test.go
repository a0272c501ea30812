package slabwriter_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestReopenMovesToANewDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onOpen: func(context.Context, int) error { time.Sleep(time.Second); return nil }}
		w := own(t, r.open, slabwriter.Config{})
		writeRecords(t, w, 0, 3)
		wantTakes(t, 2*time.Second, func() { wantErr(t, w.Reopen(), nil) })
		wantEqual(t, "calls to the old one", r.sinks()[0].methods(), "Write Flush Sync Close")
		writeRecords(t, w, 3, 5)
		for _, result := range []<-chan error{start(w.Reopen), start(w.Reopen)} {
			wantErr(t, <-result, nil)
		}
		wantErr(t, w.Close(), nil)
		r.sinks()[0].want(records(0, 3))
		r.sinks()[1].want(records(3, 5))
		r.wantAllClosed()
		wantErr(t, w.Reopen(), slabwriter.ErrClosed)
	})
}

func TestReopenNeedsAnOwnedDestination(t *testing.T) {
	dst := &sink{t: t}
	wantErr(t, open(t, connection{sink: dst}, slabwriter.Config{}).Reopen(), errors.ErrUnsupported)
	wantEqual(t, "calls", dst.methods(), "")
}

func TestReopenReturnsTheErrorOfOpening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t}
		w := own(t, r.open, slabwriter.Config{})
		write(t, w.Urgent(), record(0))
		r.unreachable.Store(true)
		wantErr(t, w.Reopen(), errUnreachable)
		write(t, w, record(1))
		advance(time.Minute + time.Second/2)
		wantTakes(t, 0, func() { // it waits for no pause
			wantErr(t, w.Reopen(), errUnreachable)
			r.heal()
			wantErr(t, w.Reopen(), nil)
		})
		wantErr(t, w.Close(), nil)
		r.want(records(0, 2))
	})
}

// A program that has been told "reopened" goes on to Flush.
func TestFlushAfterReopenDoesNotReportTheOldOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := unreachable(t)
		r.onWrite = func(_ int, p []byte) (int, error) { time.Sleep(time.Millisecond); return len(p), nil }
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		advance(time.Minute + time.Second/2)
		r.heal()
		wantErr(t, w.Reopen(), nil)
		wantErr(t, w.Flush(), nil)
		r.want(record(0))
	})
}

func TestReopenLeavesTheOldOnesErrorToSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failures := []error{errDisk, nil, nil, nil}
		r := &remote{t: t, onSync: func() (err error) { err, failures = failures[0], failures[1:]; return err }}
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.Reopen(), nil)
		wantErr(t, w.Flush(), nil)
		wantErr(t, w.Sync(), errDisk)
		wantErr(t, w.Sync(), nil)
	})
}

func TestReopenGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onSync: func() error { time.Sleep(time.Minute); return nil }}
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		wantTakes(t, 5*time.Second, func() { wantErr(t, w.Reopen(), slabwriter.ErrStalled) })
		write(t, w, record(1))
		advance(time.Minute)
		r.want(records(0, 2))
		wantErr(t, w.Shutdown(t.Context()), nil)
		r.wantAllClosed()
	})
}
