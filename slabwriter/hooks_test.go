package slabwriter_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// flapping returns a sink that fails three calls, takes one, and so on.
func flapping(t *testing.T) *sink {
	return &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
		if call%4 < 3 {
			return 0, fmt.Errorf("call %d", call)
		}
		return len(p), nil
	}}
}

func TestHooksFireOncePerRunInOrder(t *testing.T) {
	for _, ending := range []func(){func() {}, func() { panic("hook") }, runtime.Goexit, func() { time.Sleep(time.Minute) }} {
		synctest.Test(t, func(t *testing.T) {
			events := make(chan string, 10)
			w := open(t, flapping(t), slabwriter.Config{
				OnError:   func(err error) { events <- err.Error(); ending() },
				OnRecover: func() { events <- "recovered"; ending() },
			})
			began := time.Now()
			writeRecords(t, w.Urgent(), 0, 2)
			if took := time.Since(began); took > 2*slabwriter.HookGrace {
				t.Errorf("the hooks held two flushes for %v", took)
			}
			advance(time.Hour)
			for _, want := range []string{"call 0", "recovered", "call 4", "recovered"} {
				wantEqual(t, "event", <-events, want)
			}
			wantEqual(t, "further events", len(events), 0)
			wantCounts(t, w, 2, 0, 0)
		})
	}
}

func TestBlockedHookKeepsEventsPaired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failures, recoveries int
		w := open(t, flapping(t), slabwriter.Config{
			OnError: func(error) {
				if failures++; failures == 1 {
					time.Sleep(time.Hour)
				}
			},
			OnRecover: func() {
				if recoveries++; recoveries != failures {
					t.Errorf("recovery %d follows failure %d", recoveries, failures)
				}
			},
		})
		writeRecords(t, w.Urgent(), 0, 1000)
		advance(time.Hour)
		if failures != recoveries || failures < 2 || failures >= 1000 {
			t.Errorf("%d failures and %d recoveries, want a bounded backlog of pairs", failures, recoveries)
		}
	})
}

func TestHooksMayLogToAFullWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := make(chan struct{})
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			if <-full; call == 0 {
				return 0, errDisk
			}
			time.Sleep(time.Second)
			return len(p), nil
		}}
		var w *slabwriter.Writer
		w = open(t, dst, tenRecords(slabwriter.Config{
			OnError:   func(error) { write(t, w, record(10)) },
			OnRecover: func() { write(t, w.Urgent(), record(11)) },
		}))
		writeRecords(t, w, 0, 10)
		close(full)
		advance(time.Minute)
		dst.want(records(0, 12))
	})
}

func TestOnErrorMaySwitchAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, _ := broken(t)
		second, _ := broken(t)
		third := &sink{t: t}
		spares := []*sink{second, third}
		closed := make(chan error)
		var w *slabwriter.Writer
		w = open(t, first, slabwriter.Config{
			RetryFor: time.Hour,
			OnError: func(error) {
				_ = w.SetDestination(spares[0])
				spares = spares[1:]
			},
			OnRecover: func() { closed <- w.Close() },
		})
		write(t, w, record(0))
		wantErr(t, <-closed, nil)
		third.want(record(0))
	})
}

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
