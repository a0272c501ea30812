package slabwriter_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestNoticeOutlivesAFailure(t *testing.T) {
	for _, taken := range []int{0, 3} {
		synctest.Test(t, func(t *testing.T) {
			dst, heal := cutAt(t, taken)
			w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
			_, err := w.Write(make([]byte, 5000))
			wantErr(t, err, slabwriter.ErrTooLarge)
			advance(time.Minute)
			heal()
			write(t, w.Urgent(), record(0))
			dst.want(append(notice(nil, 1), record(0)...))
			wantCounts(t, w, 1, 1, 0)
		})
	}
}

func TestCutNoticeIsFinishedWhenItsRecordsFail(t *testing.T) {
	for cut, want := range map[int][]byte{1: nil, len(notice(nil, 1)) + 1: record(0)} {
		synctest.Test(t, func(t *testing.T) {
			dst, heal := cutAt(t, cut)
			old, _ := broken(t) // it keeps the notice from going out by itself
			w := open(t, old, slabwriter.Config{MaxBytes: 8000, DropWhenFull: true, DropNotice: notice})
			wantErr(t, <-startWrite(w, make([]byte, 9000)), slabwriter.ErrTooLarge)
			advance(time.Minute)
			writeRecords(t, w, 0, 2)
			wantErr(t, w.SetDestination(dst), errDisk)
			wantErr(t, w.Flush(), errDisk)
			heal()
			write(t, w, record(2))
			wantErr(t, w.Close(), nil)
			dst.want(slices.Concat(notice(nil, 1), want, record(2)))
		})
	}
}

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

// The call that hangs has only the notice that goes in front of the long record.
func TestAbandonedNoticeLeavesAnOversizeRecordQueued(t *testing.T) {
	for _, switches := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := &remote{t: t, onWrite: func(connection int, p []byte) (int, error) {
				if time.Sleep(time.Second); connection == 0 {
					return 0, errDisk
				}
				time.Sleep(time.Minute)
				return len(p), nil
			}}
			w := own(t, r.open, tenRecords(slabwriter.Config{MaxWrite: 1, RetryFor: -1, DropNotice: notice}))
			huge, next := sized(0, 1, 5000), &sink{t: t}
			write(t, w, record(0))
			result := startWrite(w, huge)
			advance(3 * time.Second)
			if switches {
				wantErr(t, w.SetDestination(next), slabwriter.ErrStalled)
				wantErr(t, <-result, nil)
				next.want(append(notice(nil, 1), huge...))
				wantCounts(t, w, 1, 0, 1)
			} else {
				wantErr(t, w.Close(), slabwriter.ErrStalled)
				wantErr(t, <-result, slabwriter.ErrClosed)
				wantCounts(t, w, 0, 0, 1)
			}
			advance(time.Hour)
		})
	}
}

// The first connection takes a record in a second, and then fails as slowly. The next works.
func TestCloseSendsTheLastNoticeAfterOneFailure(t *testing.T) {
	for name, before := range map[string]func(*slabwriter.Writer){
		"the failing call is Close's own": func(*slabwriter.Writer) {},
		"it is already under way":         func(*slabwriter.Writer) { advance(1500 * time.Millisecond) },
		"it is for a Flush":               func(w *slabwriter.Writer) { start(w.Flush) },
		"it is for a Reopen":              func(w *slabwriter.Writer) { start(w.Reopen) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &remote{t: t, onWrite: func(connection int, p []byte) (int, error) {
					if time.Sleep(time.Second); connection == 0 && len(p) != recordSize {
						return 0, errDisk
					}
					return len(p), nil
				}}
				w := own(t, r.open, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice, FlushInterval: time.Millisecond}))
				write(t, w, record(0))
				advance(10 * time.Millisecond)
				wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
				before(w)
				wantErr(t, w.Close(), nil)
				r.want(notice(record(0), 1))
			})
		})
	}
}
