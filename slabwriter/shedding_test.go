package slabwriter_test

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestSheddingTakesNoMutex(t *testing.T) {
	dst, release := hung(t)
	w := open(t, dst, tenRecords(slabwriter.Config{DropWhenFull: true, StallTimeout: -1}))
	writeRecords(t, w, 0, 10)
	eventually(t, "the call hangs", func() bool { return dst.methods() != "" })
	write(t, w, record(10))
	unlock := w.Lock()
	writeRecords(t, w, 11, 100)
	unlock()
	wantEqual(t, "dropped", w.Stats().Dropped, 90)
	release()
	wantErr(t, w.Close(), nil)
	wantCounts(t, w, 10, 90, 0)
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

// splitNotices returns the records in data, and the sum of its notices.
func splitNotices(data []byte) (kept []byte, noticed uint64) {
	for line := range bytes.Lines(data) {
		var n uint64
		if !bytes.HasPrefix(line, []byte("dropped")) {
			kept = append(kept, line...)
		} else if _, err := fmt.Sscanf(string(line), "dropped %d\n", &n); err == nil {
			noticed += n
		}
	}
	return kept, noticed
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

func TestStressEveryShedRecordIsCountedOnce(t *testing.T) {
	setProcs(t, 16)
	for _, cfg := range []slabwriter.Config{{DropWhenFull: true}, {DropWhenFull: true, Unordered: true}, {BlockTimeout: 1}} {
		const producers, each = 8, 5000
		cfg.MaxBytes, cfg.DropNotice, cfg.StallTimeout = 16<<10, notice, -1
		dst := slow(t, 20*time.Microsecond)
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
