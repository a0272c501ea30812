package slabwriter_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestFlushSyncAndCloseReachTheDestination(t *testing.T) {
	dst := &sink{t: t}
	w := open(t, struct {
		*sink
		io.Closer // nil, so that closing the destination would panic
	}{sink: dst}, slabwriter.Config{FlushInterval: time.Hour})
	for i, call := range []func() error{w.Flush, w.Sync, w.Close} {
		write(t, w, record(i))
		wantErr(t, call(), nil)
		dst.want(records(0, i+1))
	}
	wantEqual(t, "calls", dst.methods(), "Write Flush Write Flush Sync Write Flush Sync")
}

func TestFlushKnowsBothSignatures(t *testing.T) {
	var buf bytes.Buffer
	write(t, open(t, bufio.NewWriter(&buf), slabwriter.Config{}).Urgent(), record(0))
	wantEqual(t, "bytes behind bufio", buf.Len(), recordSize)
	response := httptest.NewRecorder()
	wantErr(t, open(t, response, slabwriter.Config{}).Flush(), nil)
	wantEqual(t, "response flushed", response.Flushed, true)
}

func TestFlushAndSyncErrorsAreNotSticky(t *testing.T) {
	var flushErr, syncErr error
	dst := &sink{t: t, onFlush: func() error { return flushErr }, onSync: func() error { return syncErr }}
	w := open(t, dst, slabwriter.Config{})
	flushErr = errDisk
	wantErr(t, w.Flush(), errDisk)
	wantErr(t, w.Sync(), errDisk)
	flushErr, syncErr = nil, errDisk
	wantErr(t, w.Flush(), nil)
	wantErr(t, w.Sync(), errDisk)
	dst.onFlush = func() error { panic(errDisk) }
	wantErr(t, w.Flush(), errDisk)
	dst.onFlush, dst.onSync = nil, func() error { panic(io.EOF) }
	wantErr(t, w.Sync(), io.EOF)
	dst.onSync = nil
	wantErr(t, w.Close(), nil)
}

func TestFlushDoesNotWaitForLaterRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := open(t, slow(t, time.Second), slabwriter.Config{SlabSize: 1000, MaxWrite: 1})
		writeRecords(t, w, 0, 5) // the last opens a second slab
		wantTakes(t, 5*time.Second, func() {
			flushed := start(w.Flush)
			writeRecords(t, w, 5, 50)
			wantErr(t, <-flushed, nil)
		})
	})
}

func TestWaitingFlushesTakeNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, slabwriter.Config{DropWhenFull: true})
		for i := range 100 {
			write(t, w, record(i))
			start(w.Sync)
		}
		release()
		synctest.Wait()
		wantEqual(t, "calls", dst.methods(), "Write Flush Sync Write Flush Sync")
		wantCounts(t, w, 100, 0, 0)
	})
}

func TestSlowSyncHoldsUpNoWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t, onSync: func() error { time.Sleep(time.Second); return nil }}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		write(t, w, record(0))
		synced := start(w.Sync)
		wantTakes(t, 0, func() { writeRecords(t, w, 1, 11) })
		wantErr(t, <-synced, nil)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 11))
	})
}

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
