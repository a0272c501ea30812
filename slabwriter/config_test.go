package slabwriter_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestNewWriterNamesTheBadField(t *testing.T) {
	for _, c := range []struct {
		cfg    slabwriter.Config
		fields string
	}{
		{slabwriter.Config{SlabSize: -1}, "SlabSize"},
		{slabwriter.Config{MaxBytes: -1}, "MaxBytes"},
		{slabwriter.Config{MaxWrite: -1}, "MaxWrite"},
		{slabwriter.Config{FlushInterval: -1}, "FlushInterval"},
		{slabwriter.Config{BlockTimeout: -1}, "BlockTimeout"},
		{slabwriter.Config{SlabSize: 11, MaxBytes: 10}, "SlabSize MaxBytes"},
		{slabwriter.Config{SlabSize: 4<<20 + 1}, "SlabSize MaxBytes"},
		{slabwriter.Config{DropWhenFull: true, BlockTimeout: time.Second}, "DropWhenFull BlockTimeout"},
	} {
		w, err := slabwriter.NewWriter(io.Discard, c.cfg)
		for field := range strings.FieldsSeq(c.fields) {
			if w != nil || err == nil || !strings.Contains(err.Error(), field) {
				t.Errorf("%+v: got error %v, want one that names %s", c.cfg, err, field)
			}
		}
	}
	if _, err := slabwriter.NewWriter(nil, slabwriter.Config{}); err == nil || !strings.Contains(err.Error(), "dst") {
		t.Errorf("nil dst: got error %v", err)
	}
}

func TestExtremeSettingsWork(t *testing.T) {
	for _, cfg := range []slabwriter.Config{
		{MaxBytes: 1}, {MaxBytes: 7}, {MaxBytes: 200}, {MaxBytes: 201}, {MaxBytes: 1000}, {MaxBytes: math.MaxInt},
		{SlabSize: 1}, {SlabSize: 200}, {SlabSize: 4 << 20}, {SlabSize: 300, MaxBytes: 500},
		{SlabSize: math.MaxInt, MaxBytes: math.MaxInt}, {MaxWrite: math.MaxInt}, {FlushInterval: 1},
		{FlushInterval: math.MaxInt64, BlockTimeout: math.MaxInt64, RetryFor: math.MaxInt64, StallTimeout: math.MaxInt64},
		{RetryFor: -1, StallTimeout: -1},
	} {
		for _, cfg.Unordered = range []bool{false, true} {
			dst := &sink{t: t}
			w := open(t, dst, cfg)
			writeRecords(t, w, 0, 50)
			wantErr(t, w.Close(), nil)
			wantEqual(t, "records", len(parse(t, dst.bytes())), 50)
			wantCounts(t, w, 50, 0, 0)
		}
	}
}

func TestNilWriterPanicsOrdinarily(t *testing.T) {
	var w *slabwriter.Writer
	for name, call := range map[string]func(){
		"Write":          func() { write(t, w, record(0)) },
		"Urgent":         func() { w.Urgent() },
		"Flush":          func() { _ = w.Flush() },
		"Close":          func() { _ = w.Close() },
		"SetDestination": func() { _ = w.SetDestination(io.Discard) },
		"Stats":          func() { w.Stats() },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() { wantEqual(t, "panicked", recover() != nil, true) }()
			call()
		})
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
