package slabwriter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// These tests are about notices that are still owed when the last record has gone.

func TestCloseSendsEveryNoticeThatIsOwed(t *testing.T) {
	for _, maxWrite := range []int{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			dst := slow(t, time.Millisecond)
			w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, MaxWrite: maxWrite, DropNotice: notice}))
			tooLarge := make([]byte, 5000)
			write(t, w, record(0))
			wantErr(t, <-startWrite(w, tooLarge), slabwriter.ErrTooLarge)
			start(w.Flush) // the first notice has its text now, and the record is in a call
			wantErr(t, <-startWrite(w, tooLarge), slabwriter.ErrTooLarge)
			wantErr(t, w.Close(), nil)
			_, noticed := splitNotices(dst.bytes())
			wantEqual(t, "noticed", noticed, 2)
		})
	}
}

func TestFlushOpensADestinationForTheNotice(t *testing.T) {
	for _, flush := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Flush, (*slabwriter.Writer).Close} {
		inEachOutage(t, func(t *testing.T, r *remote, cause error) {
			w := own(t, r.open, slabwriter.Config{RetryFor: -1, DropNotice: notice})
			writeRecords(t, w, 0, 3)
			wantErr(t, w.Flush(), cause)
			r.heal()
			wantErr(t, flush(w), nil)
			r.want(notice(nil, 3))
		})
	}
}

func TestNoticeOutlivesItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onWrite: func(connection int, p []byte) (int, error) {
			if connection == 0 {
				return 0, errDisk
			}
			return len(p), nil
		}}
		var hooks observer
		w := own(t, r.open, hooks.watch(tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice})))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		advance(time.Second)
		r.want(notice(nil, 1))
		hooks.wantOneOutage(t, errDisk, 1)
	})
}

func TestNoticeThatWasCutStartsAgainInTheNextDestination(t *testing.T) {
	cfg := tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice, RetryFor: -1})
	cutFirst := func(n int, p []byte) (int, error) {
		if n == 0 {
			return 3, errDisk
		}
		return len(p), nil
	}
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onWrite: cutFirst}
		w := own(t, r.open, cfg)
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		wantErr(t, w.Close(), nil)
		r.want(notice([]byte("dro"), 1))
	})
	synctest.Test(t, func(t *testing.T) {
		old, _ := cutAt(t, 3)
		next := &sink{t: t}
		w := open(t, old, cfg)
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		wantErr(t, w.SetDestination(next), errDisk)
		wantErr(t, w.Close(), nil)
		next.want(notice(nil, 1))
	})
}

func TestNoticeThatIsAlwaysRefusedIsNoEndlessOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := picky(t, recordSize, recordSize)
		w := own(t, r.open, tenRecords(slabwriter.Config{
			DropWhenFull: true,
			DropNotice:   func(dst []byte, _ uint64) []byte { return append(dst, make([]byte, recordSize+1)...) },
		}))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		advance(time.Minute)
		wantEqual(t, "asleep", w.Asleep(), true)
		write(t, w.Urgent(), record(0))
		wantErr(t, w.Close(), nil)
		r.want(record(0))
	})
}

func TestNoticeThatFailedAtTheOldDestinationGoesToTheNewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := hung(t)
		next := &sink{t: t}
		w := open(t, old, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		switched := start(func() error { return w.SetDestination(next) })
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantErr(t, <-switched, slabwriter.ErrStalled)
		next.want(notice(nil, 1))
	})
}

func TestDoubtAboutATornRecordsRestCostsNoNotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, heal := broken(t)
		failUntilHealed := dst.onWrite
		silent := false
		dst.onWrite = func(n int, p []byte) (int, error) {
			switch {
			case n == 0:
				return 1, errDisk
			case silent:
				silent = false
				return 0, nil
			}
			return failUntilHealed(n, p)
		}
		w := open(t, dst, slabwriter.Config{MaxBytes: 64 << 10, DropWhenFull: true, DropNotice: notice})
		write(t, w, record(0))
		advance(time.Minute)
		heal()
		silent = true
		write(t, w, record(1))
		wantErr(t, <-startWrite(w, make([]byte, 128<<10)), slabwriter.ErrTooLarge)
		write(t, w, record(2))
		wantErr(t, w.Flush(), errDisk)
		wantErr(t, w.Close(), nil)
		dst.want(notice(record(0)[:1], 1))
	})
}
