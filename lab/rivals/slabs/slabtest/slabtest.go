// Package slabtest is the correctness test that every writer in the lab passes.
package slabtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// A Subject is a writer and what it promises.
type Subject struct {
	// Open starts a writer whose Close delivers everything to dst.
	Open func(dst io.Writer) io.WriteCloser
	// Ordered: a Write that returned before another began is delivered first.
	Ordered bool
	// SplitsRecords excuses calls to dst that end inside a record, as bufio's do.
	SplitsRecords bool
}

// Run checks s at several values of GOMAXPROCS, so t must not be parallel.
func Run(t *testing.T, s Subject) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, load := range []struct{ procs, goroutines int }{{1, 4}, {2, 1}, {2, 10}, {16, 200}} {
		runtime.GOMAXPROCS(load.procs)
		if err := Check(s, load.goroutines); err != nil {
			t.Errorf("GOMAXPROCS %d, %d goroutines: %v", load.procs, load.goroutines, err)
		}
	}
}

// records is enough, at about 300 bytes each, to reuse a 4 MiB budget.
const records = 20_000

// Check writes records of many sizes from several goroutines, and reports
// whether each arrived whole, once, and in order if that was promised.
func Check(s Subject, goroutines int) error {
	var (
		dst   destination
		clock atomic.Int64
		next  atomic.Int64
		spans = make([]span, records)
		errs  = make([]error, goroutines)
		wg    sync.WaitGroup
	)
	w := s.Open(&dst)
	for g := range goroutines {
		wg.Go(func() {
			var record []byte // reused, to catch a writer that keeps it
			for id := next.Add(1) - 1; id < records; id = next.Add(1) - 1 {
				record = appendRecord(record[:0], uint32(id))
				spans[id].began = clock.Add(1)
				n, err := w.Write(record)
				spans[id].returned = clock.Add(1)
				if n != len(record) || err != nil {
					errs[g] = errors.Join(fmt.Errorf("wrote %d of %d bytes", n, len(record)), err)
					return
				}
				if id%61 == 0 {
					runtime.Gosched()
				}
			}
		})
	}
	wg.Wait()
	if err := errors.Join(append(errs, w.Close())...); err != nil {
		return err
	}
	if dst.overlapped.Load() {
		return errors.New("calls to the destination overlapped")
	}
	return verify(s, &dst, spans)
}

// A span is the logical time that one Write took.
type span struct{ began, returned int64 }

func verify(s Subject, dst *destination, spans []span) error {
	var (
		seen       = make([]bool, records)
		boundaries = map[int]bool{0: true}
		lastBegan  int64
		want       []byte
	)
	for at := 0; at < len(dst.data); at += len(want) {
		rest := dst.data[at:]
		if len(rest) < idSize {
			return fmt.Errorf("torn record at byte %d", at)
		}
		id := binary.LittleEndian.Uint32(rest)
		want = appendRecord(want[:0], id)
		switch {
		case id >= records || !bytes.HasPrefix(rest, want):
			return fmt.Errorf("torn record at byte %d", at)
		case seen[id]:
			return fmt.Errorf("record %d arrived twice", id)
		case s.Ordered && spans[id].returned < lastBegan:
			return fmt.Errorf("record %d was overtaken by a later Write", id)
		}
		seen[id] = true
		lastBegan = max(lastBegan, spans[id].began)
		boundaries[at+len(want)] = true
	}
	for id, arrived := range seen {
		if !arrived {
			return fmt.Errorf("record %d was lost", id)
		}
	}
	for _, end := range dst.callEnds {
		if !boundaries[end] && !s.SplitsRecords {
			return fmt.Errorf("a call to the destination ended inside a record, at byte %d", end)
		}
	}
	return nil
}

const idSize = 4

// appendRecord appends the one record that has this id: the id, then filler
// whose length and value depend on it. A few are longer than a small slab.
func appendRecord(dst []byte, id uint32) []byte {
	filler := int(id * 7919 % 400)
	if id%1000 == 999 {
		filler = 100 << 10
	}
	dst = binary.LittleEndian.AppendUint32(dst, id)
	return append(dst, bytes.Repeat([]byte{byte(id%255) + 1}, filler)...)
}

type destination struct {
	mu         sync.Mutex
	overlapped atomic.Bool
	data       []byte
	callEnds   []int
}

func (d *destination) Write(p []byte) (int, error) {
	if !d.mu.TryLock() {
		d.overlapped.Store(true)
		d.mu.Lock()
	}
	defer d.mu.Unlock()
	runtime.Gosched() // lets producers fill the queue, or scribble on p
	d.data = append(d.data, p...)
	d.callEnds = append(d.callEnds, len(d.data))
	return len(p), nil
}
