package slabwriter_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestAfterClose(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, dst, tenRecords(slabwriter.Config{}))
	wantErr(t, w.Close(), nil)
	for _, p := range [][]byte{nil, record(0), make([]byte, 5000)} {
		for _, to := range []io.Writer{w, w.Urgent()} {
			n, err := to.Write(p)
			wantErr(t, err, slabwriter.ErrClosed)
			wantEqual(t, "n", n, 0)
		}
	}
	wantErr(t, w.SetDestination(io.Discard), slabwriter.ErrClosed)
	wantErr(t, errors.Join(w.Flush(), w.Sync(), w.Close(), w.Shutdown(t.Context())), nil)
	wantEqual(t, "calls", dst.methods(), "Flush Sync")
	wantCounts(t, w, 0, 0, 0)
}

func TestCloseDeliversWritesThatWereWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		writeRecords(t, w, 0, 10)
		results := []<-chan error{
			startWrite(w, record(10)), startWrite(w.Urgent(), record(11)), start(w.Close), start(w.Close), start(w.Flush),
		}
		wantErr(t, <-startWrite(w, record(99)), slabwriter.ErrClosed)
		for _, result := range results {
			wantBlocked(t, result)
		}
		release()
		for _, result := range results {
			wantErr(t, <-result, nil)
		}
		dst.want(records(0, 12))
	})
}

func TestCloseGivesUpOnADeadDestination(t *testing.T) {
	ends := map[error]func(*slabwriter.Writer) error{
		slabwriter.ErrStalled: (*slabwriter.Writer).Close,
		context.DeadlineExceeded: func(w *slabwriter.Writer) error {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			return w.Shutdown(ctx)
		},
	}
	for want, end := range ends {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, tenRecords(slabwriter.Config{}))
			writeRecords(t, w, 0, 10)
			blocked := []<-chan error{startWrite(w, record(10)), startWrite(w, make([]byte, 5000))}
			wantTakes(t, 5*time.Second, func() {
				wantErr(t, end(w), want)
				for _, result := range blocked {
					wantErr(t, <-result, slabwriter.ErrClosed)
				}
				wantErr(t, errors.Join(w.Close(), w.Flush()), nil)
			})
			wantCounts(t, w, 0, 0, 10)
			release()
			advance(time.Hour)
			wantEqual(t, "calls", dst.methods(), "Write")
			wantCounts(t, w, 0, 0, 10)
		})
	}
}

func TestShutdownIgnoresStallTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, time.Minute), slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.Flush(), slabwriter.ErrStalled)
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantCounts(t, w, 1, 0, 0)
	})
}

func TestRepeatedCloseLeavesTheFirstRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Minute)
		dst.onSync = func() error { return errDisk }
		w := open(t, dst, slabwriter.Config{})
		write(t, w, record(0))
		first := start(func() error { return w.Shutdown(t.Context()) })
		wantTakes(t, 5*time.Second, func() { wantErr(t, w.Close(), nil) })
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		wantErr(t, w.Shutdown(ended), context.Canceled)
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantErr(t, <-first, errDisk)
		wantCounts(t, w, 1, 0, 0)
	})
}

func TestCloseThatGivesUpEndsRetriesAndFlushes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := broken(t)
		w := open(t, dst, slabwriter.Config{RetryFor: time.Hour, StallTimeout: -1})
		urgent := startWrite(w.Urgent(), record(0))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantErr(t, w.Shutdown(ctx), context.DeadlineExceeded)
		wantErr(t, <-urgent, slabwriter.ErrStalled)
		calls := dst.methods()
		advance(time.Hour)
		wantEqual(t, "calls", dst.methods(), calls)
		wantCounts(t, w, 0, 0, 1)
	})
}

func TestCloseThatGivesUpEndsASwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := hung(t)
		w := open(t, dst, slabwriter.Config{StallTimeout: -1})
		write(t, w, record(0))
		switched := start(func() error { return w.SetDestination(io.Discard) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantErr(t, w.Shutdown(ctx), context.DeadlineExceeded)
		wantErr(t, <-switched, slabwriter.ErrClosed)
		wantCounts(t, w, 0, 0, 1)
	})
}

func TestCloseReleasesAnUrgentWriteWithoutRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{StallTimeout: -1}))
		writeRecords(t, w, 0, 10)
		result := startWrite(w.Urgent(), record(10))
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		wantErr(t, w.Shutdown(ended), context.Canceled)
		wantErr(t, <-result, slabwriter.ErrClosed)
		wantCounts(t, w, 0, 0, 10)
	})
}
