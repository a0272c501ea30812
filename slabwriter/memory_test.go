package slabwriter_test

import (
	"fmt"
	"io"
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
