package slabwriter_test

import (
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestSheddingTakesNoMutex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, StallTimeout: -1}))
		writeRecords(t, w, 0, 10)
		synctest.Wait()
		wantEqual(t, "the call that hangs", dst.methods(), "Write")
		write(t, w, record(10))
		unlock := w.Lock()
		writeRecords(t, w, 11, 100)
		unlock()
		wantEqual(t, "dropped", w.Stats().Dropped, 90)
		release()
		wantErr(t, w.Close(), nil)
		wantCounts(t, w, 10, 90, 0)
	})
}

// With one processor, the output runs only if the producers let it.
func TestBusyProducersDoNotStarveTheOutput(t *testing.T) {
	const producers, each = 300, 500
	setProcs(t, 1)
	w := open(t, io.Discard, slabwriter.Config{DropWhenFull: true})
	p := record(0)
	var wg sync.WaitGroup
	for range producers {
		wg.Go(func() {
			for range each {
				write(t, w, p)
			}
		})
	}
	wg.Wait()
	wantErr(t, w.Close(), nil)
	if s := w.Stats(); s.Records != producers*each || s.Dropped > s.Records/50 {
		t.Errorf("got %+v, want under 2%% of %d dropped", s, producers*each)
	}
}

// Producers are faster than this destination, so in either mode it should never
// wait for them.
func TestDropModeDeliversAsMuchAsBlockingMode(t *testing.T) {
	delivered := func(cfg slabwriter.Config) (written uint64) {
		synctest.Test(t, func(t *testing.T) {
			w := open(t, writerFunc(func(p []byte) (int, error) { time.Sleep(200 * time.Microsecond); return len(p), nil }), cfg)
			p, end := record(0), time.Now().Add(10*time.Millisecond)
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() {
					for ; time.Now().Before(end); time.Sleep(100 * time.Microsecond) {
						for range 100 {
							write(t, w, p)
						}
					}
				})
			}
			time.Sleep(time.Until(end))
			written = w.Stats().Written
			wg.Wait()
		})
		return written
	}
	blocking := delivered(slabwriter.Config{MaxBytes: 1 << 20})
	dropping := delivered(slabwriter.Config{MaxBytes: 1 << 20, DropWhenFull: true})
	if blocking == 0 || dropping < blocking*9/10 {
		t.Errorf("drop mode delivered %d records, and blocking mode %d", dropping, blocking)
	}
}

func TestStressEveryShedRecordIsCountedOnce(t *testing.T) {
	setProcs(t, 16)
	for _, cfg := range []slabwriter.Config{{DropWhenFull: true}, {DropWhenFull: true, Unordered: true}, {BlockTimeout: 1}} {
		const producers, each = 8, 5000
		cfg.MaxBytes, cfg.DropNotice, cfg.StallTimeout = 16<<10, notice, -1
		dst := slow(t, 20*time.Microsecond) // an input: real time, so that producers run during each call
		w := open(t, dst, cfg)
		var accepted atomic.Uint64
		var wg sync.WaitGroup
		for source := range producers {
			wg.Go(func() {
				for i := range each {
					if _, err := w.Write(sized(source, i, 20+i%300)); err == nil {
						accepted.Add(1)
					}
					if source == 0 && i == each*3/4 {
						w.Close() // while the others shed
					}
				}
			})
		}
		wg.Wait()
		kept, noticed := splitNotices(dst.bytes())
		arrived := uint64(len(parse(t, kept)))
		wantCounts(t, w, arrived, accepted.Load()-arrived, 0)
		wantEqual(t, "noticed", noticed, accepted.Load()-arrived)
	}
}

func TestDropWhenFullShedsTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, release := hung(t)
		w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true}))
		wantTakes(t, 0, func() { writeRecords(t, w, 0, 100) })
		release()
		wantErr(t, w.Close(), nil)
		dst.want(records(0, 10))
		wantCounts(t, w, 10, 90, 0)
	})
}

func TestOutputGetsATurnOnOneProcessor(t *testing.T) {
	setProcs(t, 1)
	w := open(t, io.Discard, slabwriter.Config{MaxBytes: 256 << 10, DropWhenFull: true})
	p := record(0)
	for range 50_000 {
		write(t, w, p)
	}
	if s := w.Stats(); s.Dropped > s.Records/4 {
		t.Errorf("a destination that costs nothing lost %d of %d records", s.Dropped, s.Records)
	}
}
