package slabwriter_test

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// Slabs of these sizes have 1, 2 and 16 counters, so some processors commit to
// their own while others share it. One lost commit would stall the Close.
func TestStressOwnAndSharedCommits(t *testing.T) {
	const goroutines, each = 16, 2000
	for _, slabSize := range []int{4 << 10, 64 << 10, 512 << 10} {
		for _, procs := range []int{2, 64} {
			setProcs(t, procs)
			dst := &sink{t: t}
			w := open(t, dst, slabwriter.Config{SlabSize: slabSize, FlushInterval: 50 * time.Microsecond, StallTimeout: time.Minute})
			wantAllDelivered(t, w, dst, goroutines, each, func(i int) int { return 12 + i%40 })
		}
	}
}

func TestTinyBudgetsInEveryMode(t *testing.T) {
	for _, cfg := range []slabwriter.Config{{}, {DropWhenFull: true}, {BlockTimeout: time.Millisecond}} {
		for _, cfg.MaxBytes = range []int{1, 2, 5, 9, 64} {
			for _, cfg.Unordered = range []bool{false, true} {
				t.Run(fmt.Sprint(cfg.DropWhenFull, cfg.BlockTimeout, cfg.MaxBytes, cfg.Unordered), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { useTinyBudget(t, cfg) })
				})
			}
		}
	}
}

// useTinyBudget mixes 1-byte, urgent and oversize records, with a letter for
// each kind and for each record that a notice counts.
func useTinyBudget(t *testing.T, cfg slabwriter.Config) {
	const goroutines, each = 3, 20
	cfg.DropNotice = func(dst []byte, n uint64) []byte { return append(dst, bytes.Repeat([]byte("d"), int(n))...) }
	dst := slow(t, 2*time.Millisecond)
	w := open(t, dst, cfg)
	oversize := append(make([]byte, cfg.MaxBytes), 'o')
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for range each {
				write(t, w, []byte("w"))
				write(t, w.Urgent(), []byte("u"))
				_, err := w.Write(oversize)
				if refused := cfg.DropWhenFull || cfg.BlockTimeout > 0; refused != errors.Is(err, slabwriter.ErrTooLarge) {
					t.Errorf("an oversize Write returned %v", err)
				}
			}
		})
	}
	wg.Wait()
	wantErr(t, w.Close(), nil)
	count := func(letter byte) uint64 { return uint64(bytes.Count(dst.bytes(), []byte{letter})) }
	wantEqual(t, "urgent records", count('u'), goroutines*each)
	wantEqual(t, "records", w.Stats().Records, 3*goroutines*each)
	wantCounts(t, w, count('w')+count('u')+count('o'), count('d'), 0)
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
