package slabwriter_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestOutageLosesNothingWhileThereIsRoom(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, cause error) {
		const trickle, total = 600, 15_000 // three quarters of MaxBytes
		var hooks observer
		w := own(t, r.open, hooks.watch(slabwriter.Config{}))
		for i := range trickle {
			write(t, w, record(i))
			advance(time.Second)
		}
		writeRecords(t, w, trickle, total)
		r.heal()
		advance(time.Second)
		wantCounts(t, w, total, 0, 0)
		wantErr(t, w.Close(), nil)
		r.want(records(0, total))
		r.wantAllClosed()
		hooks.wantOneOutage(t, cause, 1)
	})
}

func TestPausesBetweenOpensGrowToASecond(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, _ error) {
		w := own(t, r.open, slabwriter.Config{})
		writeRecords(t, w, 0, 1000)
		advance(time.Minute)
		opens := slices.CompactFunc(r.opens(), time.Time.Equal) // a probe follows a refusal at once
		var pause time.Duration
		for i := 1; i < len(opens); i++ {
			pause = opens[i].Sub(opens[i-1])
			wantEqual(t, "a pause is above a second", pause > time.Second, false)
		}
		wantEqual(t, "the last pause", pause, time.Second)
		if n := len(r.opens()); n > 150 {
			t.Errorf("%d opens in a minute", n)
		}
	})
}

func TestNobodyWaitsOnAnOldOutage(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, cause error) {
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		wantTakes(t, time.Second, func() { wantErr(t, w.Flush(), cause) })
		wantTakes(t, 0, func() {
			wantErr(t, w.Flush(), cause)
			wantErr(t, w.Sync(), cause)
			n, err := w.Urgent().Write(record(1))
			wantErr(t, err, cause)
			wantEqual(t, "the Urgent write's count", n, recordSize)
		})
		r.heal()
		wantErr(t, w.Close(), nil)
		r.want(records(0, 2))
	})
}

func TestWriteWithoutRoomFailsTheOldestRecords(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, cause error) {
		w := own(t, r.open, tenRecords(slabwriter.Config{DropNotice: notice}))
		wantTakes(t, time.Second, func() { writeRecords(t, w, 0, 100) })
		advance(time.Minute)
		r.heal()
		advance(time.Second)
		r.want(append(notice(nil, 90), records(90, 100)...))
		wantCounts(t, w, 10, 0, 90)
		wantErr(t, w.Flush(), cause)
		wantErr(t, w.Close(), nil)
	})
}

func TestDropModesShedTheNewestInAnOutage(t *testing.T) {
	for wait, cfg := range map[time.Duration]slabwriter.Config{0: {DropWhenFull: true}, time.Second: {BlockTimeout: time.Hour}} {
		inEachOutage(t, func(t *testing.T, r *remote, _ error) {
			cfg.DropNotice = notice
			w := own(t, r.open, tenRecords(cfg))
			wantTakes(t, wait, func() { writeRecords(t, w, 0, 50) })
			advance(time.Minute)
			wantTakes(t, 0, func() { writeRecords(t, w, 50, 100) })
			r.heal()
			wantErr(t, w.Close(), nil)
			r.want(notice(records(0, 10), 90))
			wantCounts(t, w, 10, 90, 0)
		})
	}
}

func TestOversizeWriteDoesNotWaitOnAnOldOutage(t *testing.T) {
	// With the longer delay, the outage turns a second old during a call.
	for _, delay := range []time.Duration{0, 700 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			r := &remote{t: t, onWrite: func(int, []byte) (int, error) { time.Sleep(delay); return 0, errDisk }}
			w := own(t, r.open, tenRecords(slabwriter.Config{}))
			result := startWrite(w, make([]byte, 5000))
			advance(3 * time.Second)
			wantEqual(t, "the Write has returned", len(result), 1)
			wantCounts(t, w, 0, 0, 1)
			wantErr(t, w.Close(), errDisk)
		})
	}
}

func TestOutageAgesWhileTheOldDestinationsCloseHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := refusing(t)
		r.onClose = func() error { <-t.Context().Done(); return nil }
		w := own(t, r.open, tenRecords(slabwriter.Config{}))
		wantTakes(t, time.Second, func() { writeRecords(t, w, 0, 100) })
		wantErr(t, w.Flush(), errDisk)
	})
}

func TestFirstFlushAfterAnIdleOutageGetsAFreshTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := unreachable(t)
		w := own(t, r.open, slabwriter.Config{})
		advance(time.Hour)
		wantEqual(t, "opens while idle", len(r.opens()), 1)
		wantEqual(t, "asleep", w.Asleep(), true)
		r.heal()
		write(t, w.Urgent(), record(0))
		r.want(record(0))
	})
}

func TestCloseTriesUntilTheOutageIsOldAndOnceMore(t *testing.T) {
	for age, wait := range map[time.Duration]time.Duration{0: time.Second, time.Minute: 0} {
		inEachOutage(t, func(t *testing.T, r *remote, cause error) {
			r.onClose = func() error { time.Sleep(time.Microsecond); return nil }
			w := own(t, r.open, slabwriter.Config{FlushInterval: 1})
			writeRecords(t, w, 0, 3)
			advance(age)
			began, opens := time.Now(), len(r.opens())
			wantErr(t, w.Close(), cause)
			wantEqual(t, "time taken", time.Since(began).Round(time.Millisecond), wait)
			wantEqual(t, "it tried again", len(r.opens()) > opens, true)
			wantCounts(t, w, 0, 0, 3)
			r.wantAllClosed()
		})
	}
}

func TestShutdownTriesUntilItsContextEnds(t *testing.T) {
	for _, heals := range []bool{false, true} {
		inEachOutage(t, func(t *testing.T, r *remote, _ error) {
			w := own(t, r.open, slabwriter.Config{})
			writeRecords(t, w, 0, 3)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if heals {
				time.AfterFunc(50*time.Second, r.heal)
				wantErr(t, w.Shutdown(ctx), nil)
				r.want(records(0, 3))
			} else {
				wantTakes(t, time.Minute, func() { wantErr(t, w.Shutdown(ctx), context.DeadlineExceeded) })
				wantCounts(t, w, 0, 0, 3)
			}
			synctest.Wait()
			r.wantAllClosed()
		})
	}
}

func TestRetryForLimitsAnOutageIfSet(t *testing.T) {
	for retryFor, wait := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, -1: 0} {
		inEachOutage(t, func(t *testing.T, r *remote, cause error) {
			w := own(t, r.open, tenRecords(slabwriter.Config{RetryFor: retryFor, DropNotice: notice}))
			wantTakes(t, wait, func() {
				writeRecords(t, w, 0, 100)
				wantErr(t, w.Flush(), cause)
			})
			wantCounts(t, w, 0, 0, 100)
			r.heal()
			write(t, w, record(100))
			wantErr(t, w.Close(), nil)
			r.want(append(notice(nil, 100), record(100)...))
		})
	}
}

func TestSetDestinationRescuesRecordsFromAnOutage(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, cause error) {
		w := own(t, r.open, slabwriter.Config{})
		writeRecords(t, w, 0, 1000)
		advance(time.Minute + time.Second/2)
		next := &sink{t: t}
		wantTakes(t, 0, func() { wantErr(t, w.SetDestination(next), cause) })
		r.wantAllClosed()
		wantErr(t, w.Close(), nil)
		next.want(records(0, 1000))
	})
}

func TestLastTryIsMadeAfterAStalledFlush(t *testing.T) {
	for _, last := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Close, (*slabwriter.Writer).Reopen} {
		inEachOutage(t, func(t *testing.T, r *remote, _ error) {
			w := own(t, r.open, slabwriter.Config{StallTimeout: 200 * time.Millisecond})
			write(t, w, record(0))
			wantErr(t, w.Flush(), slabwriter.ErrStalled)
			advance(time.Minute + time.Second/2)
			r.onOpen = func(context.Context, int) error { time.Sleep(time.Millisecond); return nil }
			r.heal()
			wantErr(t, last(w), nil)
			wantErr(t, w.Close(), nil)
			r.want(record(0))
		})
	}
}
