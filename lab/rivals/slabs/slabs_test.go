package slabs_test

import (
	"errors"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/lab/rivals/slabs"
	"github.com/percore/percore/lab/rivals/slabs/slabtest"
)

func forEachDesign(t *testing.T, test func(*testing.T, slabs.Design)) {
	for _, design := range slabs.Designs {
		t.Run(design.Name, func(t *testing.T) { test(t, design) })
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestStressWholeRecordsNoneLost(t *testing.T) {
	cramped := slabs.Config{SlabSize: 1 << 10, MaxBytes: 16 << 10, FlushInterval: 50 * time.Microsecond}
	forEachDesign(t, func(t *testing.T, design slabs.Design) {
		subject := func(cfg slabs.Config) slabtest.Subject {
			open := func(dst io.Writer) io.WriteCloser { return design.Open(dst, cfg) }
			return slabtest.Subject{Open: open, Ordered: design.Ordered}
		}
		slabtest.Run(t, subject(cramped))
		if err := slabtest.Check(subject(slabs.Config{}), 10); err != nil {
			t.Errorf("default sizes: %v", err)
		}
	})
}

func TestLoneRecordLeavesWithinFlushInterval(t *testing.T) {
	forEachDesign(t, func(t *testing.T, design slabs.Design) {
		synctest.Test(t, func(t *testing.T) {
			delivered := make(chan string, 1)
			w := design.Open(writerFunc(func(p []byte) (int, error) {
				delivered <- string(p)
				return len(p), nil
			}), slabs.Config{FlushInterval: time.Second})
			defer w.Close()
			start := time.Now()
			if _, err := io.WriteString(w, "lone"); err != nil {
				t.Fatal(err)
			}
			if got := <-delivered; got != "lone" || time.Since(start) > time.Second {
				t.Errorf("got %q after %v", got, time.Since(start))
			}
		})
	})
}

func TestCloseReportsFailureAndEndsWrites(t *testing.T) {
	forEachDesign(t, func(t *testing.T, design slabs.Design) {
		w := design.Open(writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }), slabs.Config{})
		if _, err := io.WriteString(w, "first"); err != nil {
			t.Fatal(err)
		}
		if err := w.Close(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("Close = %v, want the destination's error", err)
		}
		if _, err := io.WriteString(w, "late"); !errors.Is(err, os.ErrClosed) {
			t.Errorf("Write after Close = %v, want os.ErrClosed", err)
		}
	})
}

func TestCountersCountRecords(t *testing.T) {
	for _, w := range []interface {
		io.WriteCloser
		Records() uint64
	}{slabs.NewMutex(io.Discard, slabs.Config{}), slabs.NewAtomicCounter(io.Discard, slabs.Config{})} {
		for range 3 {
			if _, err := io.WriteString(w, "record"); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil || w.Records() != 3 {
			t.Errorf("%T: %d records, Close = %v; want 3, nil", w, w.Records(), err)
		}
	}
}
