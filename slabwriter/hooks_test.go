package slabwriter_test

import (
	"fmt"
	"io"
	"runtime"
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

func TestHooksMayFlushCloseAndReadStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := make(chan struct{})
		dst := &sink{t: t, onWrite: func(int, []byte) (int, error) { <-full; return 0, errDisk }}
		results := make(chan error, 2)
		var w *slabwriter.Writer
		w = open(t, dst, tenRecords(slabwriter.Config{OnError: func(error) {
			if s := w.Stats(); s.WriteErrors == 0 {
				t.Errorf("OnError saw %+v", s)
			}
			results <- w.Flush()
			results <- w.Close()
			panic("hook")
		}}))
		writeRecords(t, w, 0, 10)
		close(full)
		wantErr(t, <-results, errDisk)
		wantErr(t, <-results, nil)
		wantCounts(t, w, 0, 0, 10)
	})
}

func TestErrorWithAFullCountReachesOnError(t *testing.T) {
	for _, cause := range []error{errDisk, io.ErrShortWrite} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) { return len(p), cause }}
			var hooks observer
			w := open(t, dst, hooks.watch(slabwriter.Config{MaxWrite: 1}))
			writeRecords(t, w, 0, 3)
			wantErr(t, w.Close(), nil)
			dst.want(records(0, 3))
			hooks.wantOneOutage(t, cause, 0)
		})
	}
}
