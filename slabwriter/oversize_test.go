package slabwriter_test

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestLongRecordIsQueuedWithinMaxBytes(t *testing.T) {
	for _, size := range []int{1001, 10_000, slabwriter.MaxSharedSlab + 1} {
		synctest.Test(t, func(t *testing.T) {
			dst, release := hung(t)
			w := open(t, dst, slabwriter.Config{SlabSize: 1000, MaxBytes: size, DropWhenFull: true})
			write(t, w, sized(0, 0, size))
			write(t, w, record(1))
			wantEqual(t, "queued", w.Stats().QueuedBytes, size)
			release()
			wantErr(t, w.Close(), nil)
			dst.want(sized(0, 0, size))
			wantCounts(t, w, 1, 1, 0)
		})
	}
}

func TestOversizeRecordGoesFromTheCallersSlice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		huge := sized(0, 1, 5000)
		var borrowed bool
		dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) {
			borrowed = borrowed || &p[0] == &huge[0]
			time.Sleep(time.Minute)
			return len(p), nil
		}}
		w := open(t, dst, tenRecords(slabwriter.Config{}))
		write(t, w, record(0))
		wantTakes(t, 2*time.Minute, func() {
			result := startWrite(w, huge)
			write(t, w, record(2))
			wantEqual(t, "queued", w.Stats().QueuedBytes, 2*recordSize)
			wantErr(t, <-result, nil)
		})
		wantErr(t, w.Shutdown(t.Context()), nil)
		wantEqual(t, "written in place", borrowed, true)
		dst.want(slices.Concat(record(0), huge, record(2)))
		wantCounts(t, w, 3, 0, 0)
	})
}

func TestOversizeRecordIsRefusedWithoutEndlessWaits(t *testing.T) {
	for _, cfg := range []slabwriter.Config{{DropWhenFull: true}, {BlockTimeout: time.Hour}, {}} {
		w := open(t, io.Discard, tenRecords(cfg))
		to := io.Writer(w)
		if !cfg.DropWhenFull && cfg.BlockTimeout == 0 {
			to = w.Urgent()
		}
		n, err := to.Write(make([]byte, tenRecords(cfg).MaxBytes+1))
		wantErr(t, err, slabwriter.ErrTooLarge)
		wantEqual(t, "n", n, 0)
		wantCounts(t, w, 0, 1, 0)
	}
}

func TestOversizeRecordCutAtCloseIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, _ := cutAt(t, 300)
		w := open(t, dst, tenRecords(slabwriter.Config{RetryFor: time.Hour}))
		result := startWrite(w, make([]byte, 5000))
		wantErr(t, w.Close(), slabwriter.ErrStalled)
		wantErr(t, <-result, nil) // ErrClosed would say that none of it was taken
		wantCounts(t, w, 0, 0, 1)
	})
}
