package slabwriter_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestRefusedCallIsSplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := picky(t, 1000, 1000)
		w := own(t, r.open, slabwriter.Config{})
		writeRecords(t, w, 0, 30_000) // more than MaxBytes
		wantErr(t, w.Close(), nil)
		r.want(records(0, 30_000))
		r.wantAllClosed()
	})
}

func TestBadRecordsDoNotBlockTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		run, size, piece int
		pause            time.Duration
	}{
		"one":                       {run: 1, size: 1001, piece: 1000},
		"several":                   {run: 5, size: 1001, piece: 1000},
		"in slabs of their own":     {run: 3, size: 1 << 20, piece: 1000},
		"in a trickle":              {run: 2, size: 1001, piece: 1000, pause: 3 * time.Second},
		"the next is taken in bits": {run: 1, size: 1001, piece: 70},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := picky(t, 1000, c.piece)
				w := own(t, r.open, slabwriter.Config{DropNotice: notice})
				writeRecords(t, w, 0, 10)
				for range c.run {
					write(t, w, sized(1, 0, c.size))
					advance(c.pause)
				}
				writeRecords(t, w, 10, 20)
				advance(time.Minute)
				wantCounts(t, w, 20, 0, uint64(c.run))
				err := w.Close()
				wantErr(t, err, errTooBig)
				inspect(t, err)
				// The loss is known only when the next record has been taken.
				r.want(slices.Concat(notice(records(0, 11), uint64(c.run)), records(11, 20)))
			})
		})
	}
}

func TestBadRecordInFrontOfADropNotice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := picky(t, 1000, 1000)
		w := own(t, r.open, slabwriter.Config{MaxBytes: 64 << 10, DropWhenFull: true, DropNotice: notice})
		write(t, w, sized(1, 0, 1001))
		writeRecords(t, w, 0, 4)
		wantErr(t, <-startWrite(w, make([]byte, 128<<10)), slabwriter.ErrTooLarge)
		writeRecords(t, w, 4, 7)
		wantErr(t, w.Close(), errTooBig)
		r.want(slices.Concat(notice(record(0), 1), notice(records(1, 4), 1), records(4, 7)))
	})
}

func TestRefusedLastRecordIsKeptUntilClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := picky(t, 1000, 1000)
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		write(t, w, sized(0, 1, 1001))
		advance(time.Minute)
		wantEqual(t, "queued bytes", w.Stats().QueuedBytes, 1001)
		wantErr(t, w.Close(), errTooBig)
		wantCounts(t, w, 1, 0, 1)
	})
}

func TestRefusedNoticeDoesNotBlockRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := picky(t, 1000, 1000)
		w := own(t, r.open, tenRecords(slabwriter.Config{
			DropWhenFull: true,
			DropNotice:   func(dst []byte, _ uint64) []byte { return append(dst, make([]byte, 1001)...) },
		}))
		wantErr(t, <-startWrite(w, make([]byte, 5000)), slabwriter.ErrTooLarge)
		writeRecords(t, w, 0, 10)
		advance(time.Minute)
		r.want(records(0, 10))
		wantErr(t, w.Close(), nil)
	})
}

// The next record proves the refused ones bad only if it is taken right afterwards.
func TestRefusalsBeforeAFailedOpenCondemnNoRecord(t *testing.T) {
	for refusals := range 20 {
		synctest.Test(t, func(t *testing.T) {
			r := refusing(t)
			r.onOpen = func(_ context.Context, n int) error {
				if n != refusals {
					return nil
				}
				r.heal()
				return errUnreachable
			}
			w := own(t, r.open, slabwriter.Config{})
			writeRecords(t, w, 0, 8)
			wantErr(t, w.Shutdown(t.Context()), nil)
			r.want(records(0, 8))
		})
	}
}
