package slabwriter_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestNoticeAppearsWithoutFurtherWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
		writeRecords(t, w, 0, 25)
		release()
		synctest.Wait()
		dst.want(notice(records(0, 10), 15))
		wantCounts(t, w, 10, 15, 0)
		wantEqual(t, "written bytes", w.Stats().WrittenBytes, 10*recordSize)
	})
}

func TestNoticesStandAtTheirGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := slow(t, time.Second)
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
		writeRecords(t, w, 0, 13)
		advance(time.Second)
		writeRecords(t, w, 13, 20)
		wantErr(t, w.Close(), nil)
		dst.want(slices.Concat(notice(records(0, 10), 3), notice(records(13, 15), 5)))
	})
}

func TestNoticesInsideASlab(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const gaps, extra = slabwriter.MaxGaps, 10
		dst, release := hung(t)
		w := open(t, dst, slabwriter.Config{MaxBytes: 1 << 20, DropWhenFull: true, DropNotice: notice})
		huge := make([]byte, 1<<20+1)
		want := record(gaps + extra)
		write(t, w, want)
		advance(time.Second) // the output hangs, so it takes no gap early
		for i := range gaps + extra {
			write(t, w, record(i))
			_, err := w.Write(huge)
			wantErr(t, err, slabwriter.ErrTooLarge)
			if want = append(want, record(i)...); i < gaps-1 {
				want = notice(want, 1)
			} else if i == gaps-1 {
				want = notice(want, 1+extra)
			}
		}
		release()
		wantErr(t, w.Close(), nil)
		dst.want(want)
	})
}

func TestNoticesCostNoCalls(t *testing.T) {
	overload := func(dropNotice func([]byte, uint64) []byte) (stats slabwriter.Stats) {
		synctest.Test(t, func(t *testing.T) {
			dst := slow(t, 10*time.Millisecond+time.Microsecond)
			w := open(t, dst, slabwriter.Config{MaxBytes: 1 << 20, DropWhenFull: true, DropNotice: dropNotice})
			p := record(0)
			for range 300 { // 55 MB/s
				for range 275 {
					write(t, w, p)
				}
				advance(time.Millisecond)
			}
			stats = w.Stats()
			// A Flush waits for the eight slabs that are queued, and not for later notices.
			flushed := start(w.Flush)
			for range 100 {
				fillUp(t, w)
				advance(time.Millisecond)
			}
			wantEqual(t, "the Flush has returned", len(flushed), 1)
			wantErr(t, w.Close(), nil)
			if _, noticed := splitNotices(dst.bytes()); dropNotice != nil {
				wantEqual(t, "noticed", noticed, w.Stats().Dropped)
			}
		})
		return stats
	}
	plain, noticed := overload(nil), overload(notice)
	if plain.Dropped == 0 || noticed.Written < plain.Written*98/100 {
		t.Errorf("without notices: %+v\nwith them: %+v", plain, noticed)
	}
}

func TestNoticeFollowsASwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := hung(t)
		next := &sink{t: t}
		w := open(t, old, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
		_, err := w.Write(make([]byte, 5000))
		wantErr(t, err, slabwriter.ErrTooLarge)
		wantErr(t, w.SetDestination(next), slabwriter.ErrStalled)
		synctest.Wait()
		next.want(notice(nil, 1))
	})
}

func TestBadNoticeHarmsNoRecord(t *testing.T) {
	for _, hook := range []func([]byte, uint64) []byte{
		func([]byte, uint64) []byte { panic("hook") },
		func([]byte, uint64) []byte { return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: hook}))
			writeRecords(t, w, 0, 12)
			release()
			write(t, w.Urgent(), record(10))
			dst.want(records(0, 11))
			wantCounts(t, w, 11, 2, 0)
		})
	}
}

func TestHungNoticeIsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: func(p []byte, n uint64) []byte {
			time.Sleep(time.Hour)
			return notice(p, n)
		}}))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		write(t, w, record(0))
		wantErr(t, w.Close(), slabwriter.ErrStalled)
		advance(time.Hour)
		wantEqual(t, "calls", dst.methods(), "")
		wantCounts(t, w, 0, 1, 1)
	})
}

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

// An earlier Flush has had its one call of notices. That must not count for a later call.
func TestNoticeIsNotSkippedBehindAnotherFlush(t *testing.T) {
	for name, later := range map[string]func(*slabwriter.Writer) error{
		"Close": (*slabwriter.Writer).Close, "Sync": (*slabwriter.Writer).Sync, "Flush": (*slabwriter.Writer).Flush,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dst := slow(t, time.Second)
				w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, DropNotice: notice}))
				drop := func() {
					_, err := w.Write(make([]byte, 5000))
					wantErr(t, err, slabwriter.ErrTooLarge)
				}
				writeRecords(t, w, 0, 1)
				earlier := start(w.Flush)
				drop()
				advance(1500 * time.Millisecond) // into the call of that notice
				drop()
				wantErr(t, later(w), nil)
				dst.want(notice(notice(record(0), 1), 1))
				wantErr(t, <-earlier, nil)
			})
		})
	}
}
