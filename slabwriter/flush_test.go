package slabwriter_test

import (
	"bufio"
	"bytes"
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
