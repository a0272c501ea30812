package slabwriter_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func liveHeap() int {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestMemoryStaysWithinMaxBytes(t *testing.T) {
	const maxBytes = 2 << 20
	const limit = maxBytes + maxBytes/100 + 160<<10 // as docs/writer.md states
	payload := make([]byte, maxBytes)
	for _, c := range []struct {
		slabSize  int
		unordered bool
		sizes     []int
	}{
		{0, false, []int{1}}, {0, true, []int{1}}, {0, false, []int{200}}, {64, false, []int{1}}, {1, false, []int{1}},
		{0, false, []int{300 << 10, 1, 70 << 10, maxBytes}}, {4096, false, []int{5000, 200, 1 << 20}},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				before := liveHeap()
				w := open(t, writerFunc(func(p []byte) (int, error) { time.Sleep(time.Millisecond); return len(p), nil }),
					slabwriter.Config{MaxBytes: maxBytes, SlabSize: c.slabSize, Unordered: c.unordered, DropWhenFull: true})
				for _, size := range c.sizes {
					for dropped := w.Stats().Dropped; w.Stats().Dropped == dropped; {
						for range 1000 {
							write(t, w, payload[:size])
						}
					}
					if used := liveHeap() - before; used > limit {
						t.Errorf("%d-byte records: %d bytes in use, want at most %d", size, used, limit)
					}
					wantErr(t, w.Flush(), nil)
				}
				wantErr(t, w.Close(), nil)
				if kept := liveHeap() - before; kept > maxBytes/8 {
					t.Errorf("%d bytes kept after Close", kept)
				}
			})
		})
	}
	runtime.KeepAlive(payload)
}

// fillAndDrain fills a Writer twice with records of each size, and returns the
// most heap that it had in use, full or empty.
func fillAndDrain(t *testing.T, cfg slabwriter.Config, sizes ...int) (w *slabwriter.Writer, most int) {
	payload := make([]byte, cfg.MaxBytes+1)
	before := liveHeap()
	cfg.DropWhenFull = true
	w = open(t, writerFunc(func(p []byte) (int, error) { time.Sleep(time.Millisecond); return len(p), nil }), cfg)
	for _, size := range append(sizes, sizes...) {
		for refused := uint64(0); refused < 2; {
			dropped := w.Stats().Dropped
			for range 8 {
				write(t, w, payload[:size])
			}
			refused += w.Stats().Dropped - dropped
			if cfg.DropNotice != nil {
				_, _ = w.Write(payload) // a gap
			}
		}
		most = max(most, liveHeap()-before)
		wantErr(t, w.Flush(), nil)
		most = max(most, liveHeap()-before)
	}
	runtime.KeepAlive(payload)
	return w, most
}

func TestHeapBoundHoldsAtTheExtremes(t *testing.T) {
	setProcs(t, 64) // for the most counters
	for _, c := range []struct {
		cfg   slabwriter.Config
		sizes []int
	}{
		{slabwriter.Config{MaxBytes: 64 << 20, SlabSize: 1024}, []int{33 << 10}},
		{slabwriter.Config{MaxBytes: 16 << 20, SlabSize: 1024}, []int{1025, 9 << 10, 3000}},
		{slabwriter.Config{MaxBytes: 16 << 20}, []int{129 << 10, 513 << 10, 5 << 20}},
		{slabwriter.Config{MaxBytes: 4 << 20, Unordered: true, UrgentTimeout: 1}, []int{4000, 33 << 10}},
		{slabwriter.Config{MaxBytes: 128 << 10, SlabSize: 1024, DropNotice: notice}, []int{4, 33 << 10}},
		{slabwriter.Config{MaxBytes: 256 << 10, SlabSize: 32 << 10, DropNotice: notice}, []int{4, 200}},
		{slabwriter.Config{MaxBytes: 2 << 20, SlabSize: 16 << 10, DropNotice: notice}, []int{1, 200}},
		{slabwriter.Config{MaxBytes: 4 << 20, SlabSize: 32 << 10, DropNotice: notice}, []int{2}},
	} {
		synctest.Test(t, func(t *testing.T) {
			limit := c.cfg.MaxBytes + c.cfg.MaxBytes/100 + 160<<10
			if _, used := fillAndDrain(t, c.cfg, c.sizes...); used > limit {
				t.Errorf("%+v with records of %v: %d bytes in use, want at most %d", c.cfg, c.sizes, used, limit)
			}
		})
	}
}

func TestHeaderSizeCoversASlabsHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, used := fillAndDrain(t, slabwriter.Config{MaxBytes: 2 << 20, SlabSize: 256}, 256)
		slabs, bytes := w.Slabs()
		if header := (used - bytes) / slabs; header > slabwriter.HeaderSize || header < slabwriter.HeaderSize/2 {
			t.Errorf("a header takes %d bytes, and is counted as %d", header, slabwriter.HeaderSize)
		}
	})
}

func TestSlabsForLongRecordsAreReused(t *testing.T) {
	const maxBytes = 4 << 20
	payload, random := make([]byte, 2<<20), rand.New(rand.NewPCG(1, 2))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := open(t, io.Discard, slabwriter.Config{})
	for total := 0; total < 500<<20; {
		size := 1 + random.IntN(len(payload)>>random.IntN(4))
		write(t, w, payload[:size])
		total += size
	}
	wantErr(t, w.Close(), nil)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 6*maxBytes {
		t.Errorf("allocated %d MiB", allocated>>20)
	}
}

func TestQuietWritersTakeLittleMemory(t *testing.T) {
	const count = 100
	before := liveHeap()
	var writers [count]*slabwriter.Writer
	for i := range writers {
		writers[i] = open(t, io.Discard, slabwriter.Config{})
	}
	if each := (liveHeap() - before) / count; each > 8<<10 {
		t.Errorf("an unused writer takes %d bytes", each)
	}
	for _, w := range writers {
		writeRecords(t, w.Urgent(), 0, 10)
	}
	if each := (liveHeap() - before) / count; each > 140<<10 {
		t.Errorf("a quiet writer takes %d bytes", each)
	}
}

func TestWarmUseAllocatesNothing(t *testing.T) {
	p, long, huge := record(0), make([]byte, 40<<10), make([]byte, 300<<10)
	s := strings.Repeat("x", recordSize)
	for _, cfg := range []slabwriter.Config{{}, {Unordered: true}, {BlockTimeout: time.Hour}, {DropWhenFull: true}} {
		cfg.MaxBytes = 256 << 10
		w := open(t, io.Discard, cfg)
		for name, use := range map[string]func(){
			"Write": func() {
				for range 200 { // several slabs, so that one allocation a slab would show
					_, _ = w.Write(p)
					_, _ = w.WriteString(s)
				}
			},
			"long":     func() { _, _ = w.Write(long) },
			"oversize": func() { _, _ = w.Write(huge) },
			"Urgent":   func() { _, _ = w.Urgent().Write(p) },
			"Sync":     func() { _ = w.Sync() },
			"Stats":    func() { w.Stats() },
		} {
			if allocs := testing.AllocsPerRun(100, use); allocs != 0 {
				t.Errorf("%s with %+v: %v allocations", name, cfg, allocs)
			}
		}
	}
}
