package slabwriter_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestMaxWrite(t *testing.T) {
	for limit, want := range map[int][]int{
		0: {1800}, 1: {200, 200, 200, 1000, 200}, 399: {200, 200, 200, 1000, 200},
		400: {400, 200, 1000, 200}, 1200: {600, 1200},
	} {
		dst := &sink{t: t}
		w := open(t, dst, slabwriter.Config{MaxWrite: limit, FlushInterval: time.Hour})
		for i, size := range []int{200, 200, 200, 1000, 200} {
			write(t, w, sized(0, i, size))
		}
		wantErr(t, w.Close(), nil)
		var got []int
		for _, call := range dst.writes() {
			got = append(got, len(call))
		}
		if !slices.Equal(got, want) {
			t.Errorf("MaxWrite %d: calls of %v bytes, want %v", limit, got, want)
		}
		wantInOrder(t, parse(t, dst.bytes()))
	}
}

func TestShortWritesAreResumed(t *testing.T) {
	for _, short := range []error{nil, io.ErrShortWrite} {
		dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
			if p[len(p)-1] != '\n' {
				t.Error("a call ends inside a record")
			}
			if len(p) <= 37 {
				return len(p), nil
			}
			return 37, short
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{RetryFor: -1}))
		writeRecords(t, w, 0, 100)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 100))
		stats := w.Stats()
		wantEqual(t, "stats", stats, slabwriter.Stats{
			Records: 100, Written: 100, WrittenBytes: 100 * recordSize, WriteCalls: uint64(len(dst.writes())),
			WaitTime: stats.WaitTime,
		})
	}
}

func TestDestinationThatBreaksTheRules(t *testing.T) {
	for _, c := range []struct {
		n       int
		err     error
		written uint64
		want    error
	}{
		{0, nil, 0, io.ErrShortWrite},
		{-1, errDisk, 0, errDisk},
		{recordSize + 5, nil, 1, nil},
		{recordSize, errDisk, 1, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := open(t, writerFunc(func([]byte) (int, error) { return c.n, c.err }), slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, w.Close(), c.want)
			wantCounts(t, w, c.written, 0, 1-c.written)
		})
	}
}

func TestPassingFailuresLoseNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			if call >= 1 && call <= 3 {
				return []int{0, 250, 0}[call-1], errDisk
			}
			return len(p), nil
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		writeRecords(t, w, 0, 50)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 50))
		wantCounts(t, w, 50, 0, 0)
		wantEqual(t, "errors", w.Stats().WriteErrors, 3)
	})
}

func TestRetriesDoNotAddUp(t *testing.T) {
	for setting, retryFor := range map[time.Duration]time.Duration{0: time.Second, 3 * time.Second: 3 * time.Second, -1: 0} {
		synctest.Test(t, func(t *testing.T) {
			var healthy bool
			w := open(t, writerFunc(func(p []byte) (int, error) {
				if healthy {
					return len(p), nil
				}
				return 0, errDisk
			}), tenRecords(slabwriter.Config{RetryFor: setting}))
			for range 2 { // progress restores the retries
				healthy = false
				wantTakes(t, retryFor, func() {
					writeRecords(t, w, 0, 100)
					wantErr(t, w.Flush(), errDisk)
				})
				wantErr(t, w.Flush(), nil)
				healthy = true
				write(t, w.Urgent(), record(0))
			}
			wantCounts(t, w, 2, 0, 200)
		})
	}
}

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

func TestCutRecordIsFinishedFirst(t *testing.T) {
	for _, size := range []int{recordSize, 5000} { // copied, and borrowed
		for _, more := range [][]byte{nil, record(9)} {
			synctest.Test(t, func(t *testing.T) {
				dst, heal := cutAt(t, 50)
				w := open(t, dst, tenRecords(slabwriter.Config{}))
				cut := sized(0, 0, size)
				write(t, w, cut)
				clear(cut)
				writeRecords(t, w, 1, 9)
				wantErr(t, w.Flush(), errDisk)
				heal()
				write(t, w, more)
				wantErr(t, w.Close(), nil)
				dst.want(append(sized(0, 0, size), more...))
				wantCounts(t, w, uint64(len(more)/recordSize), 0, 9)
			})
		}
	}
}

func TestDestinationPanicIsReported(t *testing.T) {
	for _, value := range []any{"on fire", errDisk} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
				if call == 2 {
					panic(value)
				}
				return len(p), nil
			}}
			var heard error
			w := open(t, dst, slabwriter.Config{MaxWrite: 1, OnError: func(err error) { heard = err }})
			writeRecords(t, w, 0, 5)
			flushErr := w.Flush()
			for _, err := range []error{flushErr, heard} {
				if err == nil || !strings.Contains(err.Error(), "on fire") {
					t.Fatalf("got error %v, want the panic's value", err)
				}
				if cause, ok := value.(error); ok {
					wantErr(t, err, cause)
				}
			}
			wantErr(t, w.Close(), nil)
			dst.want(slices.Concat(records(0, 2), records(3, 5)))
			wantCounts(t, w, 4, 0, 1)
		})
	}
}
