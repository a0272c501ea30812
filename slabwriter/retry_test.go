package slabwriter_test

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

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

func TestIdlenessRenewsRetryFor(t *testing.T) {
	for name, c := range map[string]struct {
		idle func(*slabwriter.Writer)
		wait time.Duration
	}{
		"too short":   {func(*slabwriter.Writer) { advance(900 * time.Millisecond) }, 0},
		"long enough": {func(*slabwriter.Writer) { advance(time.Second) }, time.Second},
		"with Syncs that have nothing to deliver": {func(w *slabwriter.Writer) {
			for range 10 {
				advance(200 * time.Millisecond)
				_ = w.Sync()
			}
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dst, _ := broken(t)
				w := open(t, dst, slabwriter.Config{})
				write(t, w, record(0))
				wantErr(t, w.Flush(), errDisk)
				c.idle(w)
				write(t, w, record(1))
				wantTakes(t, c.wait, func() { wantErr(t, w.Flush(), errDisk) })
			})
		})
	}
}

func TestCallInDoubtIsNotRepeated(t *testing.T) {
	tee := func(n int, err error) func(io.Writer) io.Writer {
		return func(kept io.Writer) io.Writer {
			return io.MultiWriter(kept, writerFunc(func([]byte) (int, error) { return n, err }))
		}
	}
	for name, c := range map[string]struct {
		dst   func(kept io.Writer) io.Writer
		cause error
	}{
		"a tee that fails":    {tee(0, errDisk), errDisk},
		"a tee that is cut":   {tee(50, errDisk), errDisk},
		"a tee that is short": {tee(50, nil), io.ErrShortWrite},
		"0 and nil": {func(kept io.Writer) io.Writer {
			return writerFunc(func(p []byte) (int, error) { _, err := kept.Write(p); return 0, err })
		}, io.ErrShortWrite},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				kept := &sink{t: t}
				w := open(t, c.dst(kept), tenRecords(slabwriter.Config{}))
				writeRecords(t, w, 0, 30)
				wantErr(t, w.Close(), c.cause)
				kept.want(records(0, 30))
				wantCounts(t, w, 0, 0, 30)
			})
		})
	}
}

func TestRetryForThatIsSetTrustsTheCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			return []int{0, 50, len(p)}[call], []error{nil, errDisk, nil}[call]
		}}
		w := open(t, io.MultiWriter(dst), slabwriter.Config{RetryFor: time.Second})
		write(t, w, record(0))
		wantErr(t, w.Close(), nil)
		dst.want(record(0))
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
