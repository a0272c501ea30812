//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// failsAtFirst returns a Flush that fails so many times. Later calls take d, and succeed.
func failsAtFirst(times int, d time.Duration) func() error {
	return func() error {
		if times--; times >= 0 {
			return errDisk
		}
		time.Sleep(d)
		return nil
	}
}

func TestRecordsInABufferThatCannotFlushStayInTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := tenFrames(t, slabwriter.Config{})
		dst := &sink{t: t}
		dst.onFlush = func() error {
			if len(dst.methods()) < 30 {
				return errDisk
			}
			return nil
		}
		w := open(t, dst, cfg)
		writeRecords(t, w, 0, 3)
		synctest.Wait()
		wantRecovered(t, ifItDied(t, cfg.Journal), records(0, 3), nil)
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 3)) // the buffer got them once
	})
}

func TestBufferThatFlushesAsItIsLeftKeepsItsRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := &sink{t: t, onFlush: failsAtFirst(2, 0)}, &sink{t: t} // the first try and the last
		w := open(t, old, tenFrames(t, slabwriter.Config{}))
		write(t, w, record(0))
		wantErr(t, w.SetDestination(next), errDisk)
		wantErr(t, w.Close(), nil)
		old.want(record(0))
		next.want(nil)
		wantCounts(t, w, 1, 0, 0)
	})
}

func TestNoticeThatABufferNeverTookGoesToTheNextDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := &sink{t: t, onFlush: func() error { return errDisk }}, &sink{t: t}
		old.onWrite = func(n int, _ []byte) (int, error) { return max(0, 2-2*n), errDisk }
		w := open(t, old, slabwriter.Config{
			Journal: journalPath(t), MaxBytes: 64 << 10, DropWhenFull: true, DropNotice: notice, RetryFor: -1,
		})
		write(t, w, record(0))
		wantErr(t, <-startWrite(w, make([]byte, 128<<10)), slabwriter.ErrTooLarge)
		write(t, w, record(1))
		wantErr(t, w.Flush(), errDisk)
		wantErr(t, w.SetDestination(next), errDisk)
		write(t, w, record(2))
		wantErr(t, w.Close(), nil)
		next.want(append(notice(nil, 1), record(2)...))
	})
}

func TestRecordsInAFlushThatIsAbandonedAreNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := &sink{t: t, onFlush: failsAtFirst(2, time.Minute)}, &sink{t: t}
		w := open(t, old, tenFrames(t, slabwriter.Config{}))
		write(t, w, record(0))
		wantErr(t, w.SetDestination(next), slabwriter.ErrStalled)
		advance(time.Hour)
		old.want(record(0))
		next.want(nil)
		wantCounts(t, w, 0, 0, 1)
	})
}

func TestNoticeThatABufferTookLateIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, next := &sink{t: t, onFlush: failsAtFirst(1, 0)}, &sink{t: t}
		old.onWrite = func(n int, p []byte) (int, error) {
			return []int{1, len(p) - recordSize, 0}[min(n, 2)], errDisk
		}
		w := open(t, old, slabwriter.Config{
			Journal: journalPath(t), MaxBytes: 64 << 10, DropWhenFull: true, DropNotice: notice, RetryFor: -1,
		})
		write(t, w, record(0))
		wantErr(t, <-startWrite(w, make([]byte, 128<<10)), slabwriter.ErrTooLarge)
		write(t, w, record(1))
		wantErr(t, w.Flush(), errDisk)
		wantErr(t, w.SetDestination(next), errDisk)
		wantErr(t, w.Close(), nil)
		old.want(slices.Concat(record(0), notice(nil, 1)))
		next.want(nil)
	})
}
