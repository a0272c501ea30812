package slabwriter_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/percore/percore/slabwriter"
)

// atEachProcs runs a test on one processor, a few, and far more than cores.
func atEachProcs(t *testing.T, test func(t *testing.T)) {
	for _, procs := range []int{1, 4, 64} {
		t.Run(fmt.Sprint("procs=", procs), func(t *testing.T) {
			setProcs(t, procs)
			test(t)
		})
	}
}

func TestStressOrder(t *testing.T) {
	const goroutines, each, tokenSource = 64, 300, 1000
	atEachProcs(t, func(t *testing.T) {
		for _, cfg := range []slabwriter.Config{{}, {SlabSize: 1000, MaxBytes: 4000}} {
			cfg.FlushInterval = 50 * time.Microsecond
			dst := &sink{t: t}
			w := open(t, dst, cfg)
			var wg sync.WaitGroup
			for g := range goroutines {
				wg.Go(func() {
					for i := range each {
						write(t, w, sized(g, i, recordSize))
						if i%(g+1) == 0 {
							runtime.Gosched()
						}
					}
				})
			}
			// Two goroutines write one source's records in turn.
			turn := [2]chan int{make(chan int, 1), make(chan int, 1)}
			turn[0] <- 0
			for side := range turn {
				wg.Go(func() {
					for range each {
						i := <-turn[side]
						write(t, w, sized(tokenSource, i, recordSize))
						turn[1-side] <- i + 1
					}
				})
			}
			wg.Wait()
			wantErr(t, w.Close(), nil)
			ids := parse(t, dst.bytes())
			wantInOrder(t, ids)
			wantEqual(t, "records", len(ids), (goroutines+2)*each)
			wantCounts(t, w, (goroutines+2)*each, 0, 0)
		}
	})
}

func TestStressMixedSizes(t *testing.T) {
	const goroutines, each = 8, 1000
	sizes := []int{12, 200, 30, 1024, 50, 1025, 200, 3000, 20, 8192, 100, 9000}
	atEachProcs(t, func(t *testing.T) {
		for _, unordered := range []bool{false, true} {
			dst := &sink{t: t}
			w := open(t, dst, slabwriter.Config{SlabSize: 1024, MaxBytes: 8192, Unordered: unordered})
			var wg sync.WaitGroup
			for g := range goroutines {
				wg.Go(func() {
					for i := range each {
						write(t, w, sized(g, i, sizes[(g+i)%len(sizes)]))
					}
				})
			}
			wg.Wait()
			wantErr(t, w.Close(), nil)
			ids := parse(t, dst.bytes())
			if unordered {
				slices.SortFunc(ids, func(a, b id) int { return a.number - b.number })
			}
			wantInOrder(t, ids)
			wantEqual(t, "records", len(ids), goroutines*each)
			wantCounts(t, w, goroutines*each, 0, 0)
		}
	})
}

func TestStressProcsChange(t *testing.T) {
	setProcs(t, 1)
	for _, unordered := range []bool{false, true} {
		dst := &sink{t: t}
		w := open(t, dst, slabwriter.Config{Unordered: unordered})
		var wg sync.WaitGroup
		for round, procs := range []int{8, 2, 64, 1} {
			for g := range 8 {
				wg.Go(func() {
					for i := range 500 {
						write(t, w, sized(8*round+g, i, recordSize))
					}
				})
			}
			runtime.GOMAXPROCS(procs)
		}
		wg.Wait()
		wantErr(t, w.Close(), nil)
		wantEqual(t, "records", len(parse(t, dst.bytes())), 4*8*500)
	}
}

// flood writes from n goroutines until the Writer is closed. Each counts the
// records of its own that were accepted.
func flood(t *testing.T, w *slabwriter.Writer, n int) (accepted []atomic.Int64, wait func()) {
	accepted = make([]atomic.Int64, n)
	var wg sync.WaitGroup
	for g := range n {
		wg.Go(func() {
			for i := 0; ; i++ {
				if n, err := w.Write(sized(g, i, recordSize)); err != nil {
					if n != 0 || !errors.Is(err, slabwriter.ErrClosed) {
						t.Errorf("Write = %d, %v", n, err)
					}
					return
				}
				accepted[g].Add(1)
			}
		})
	}
	return accepted, wg.Wait
}

// A tally is a destination that counts each source's records as they come.
type tally struct{ counts [4]atomic.Int64 }

func (d *tally) Write(p []byte) (int, error) {
	for i := 0; i < len(p); i += recordSize {
		d.counts[p[i]-'0'].Add(1)
	}
	return len(p), nil
}

func TestStressFlushUnderLoad(t *testing.T) {
	atEachProcs(t, func(t *testing.T) {
		for _, unordered := range []bool{false, true} {
			dst := new(tally)
			w := open(t, dst, slabwriter.Config{MaxBytes: 256 << 10, Unordered: unordered, StallTimeout: -1})
			accepted, wait := flood(t, w, len(dst.counts))
			for range 20 {
				var before [len(dst.counts)]int64
				for g := range before {
					before[g] = accepted[g].Load()
				}
				wantErr(t, w.Flush(), nil)
				for g, want := range before {
					if got := dst.counts[g].Load(); got < want {
						t.Errorf("source %d: %d records after Flush, %d accepted before it", g, got, want)
					}
				}
			}
			wantErr(t, w.Close(), nil)
			wait()
		}
	})
}

func TestStressWriteAgainstClose(t *testing.T) {
	atEachProcs(t, func(t *testing.T) {
		for round := range 20 {
			dst := &sink{t: t}
			w := open(t, dst, slabwriter.Config{MaxBytes: 32 << 10, Unordered: round%2 == 1, StallTimeout: -1})
			accepted, wait := flood(t, w, 16)
			for w.Stats().Records < uint64(20*round) {
				runtime.Gosched()
			}
			wantErr(t, w.Close(), nil)
			arrived := parse(t, dst.bytes())
			wait()
			slices.SortFunc(arrived, func(a, b id) int { return a.number - b.number })
			counts := wantInOrder(t, arrived)
			for g := range accepted {
				wantEqual(t, "delivered", int64(counts[g]), accepted[g].Load())
			}
			wantCounts(t, w, uint64(len(arrived)), 0, 0)
		}
	})
}

func TestStressSetDestination(t *testing.T) {
	atEachProcs(t, func(t *testing.T) {
		sinks := []*sink{{t: t}}
		w := open(t, sinks[0], slabwriter.Config{MaxBytes: 32 << 10, StallTimeout: -1})
		accepted, wait := flood(t, w, 4)
		var callsAtSwitch []string
		for i := range 20 {
			sinks = append(sinks, &sink{t: t})
			wantErr(t, w.SetDestination(sinks[i+1]), nil)
			callsAtSwitch = append(callsAtSwitch, sinks[i].methods())
		}
		wantErr(t, w.Close(), nil)
		wait()
		var all []id
		for _, dst := range sinks {
			all = append(all, parse(t, dst.bytes())...)
		}
		counts := wantInOrder(t, all)
		for g := range accepted {
			wantEqual(t, "delivered", int64(counts[g]), accepted[g].Load())
		}
		for i, calls := range callsAtSwitch {
			wantEqual(t, "calls to an old destination", sinks[i].methods(), calls)
		}
	})
}

func TestStressCountersOnlyGrow(t *testing.T) {
	const maxBytes = 16 << 10
	var calls int
	flaky := writerFunc(func(p []byte) (int, error) {
		if calls++; calls%3 == 0 {
			return len(p) / 2, errDisk
		}
		return len(p), nil
	})
	w := open(t, flaky, slabwriter.Config{MaxBytes: maxBytes, DropWhenFull: true, RetryFor: -1, StallTimeout: -1, DropNotice: notice})
	accepted, wait := flood(t, w, 4)
	for old := w.Stats(); old.Records < 100_000; {
		s := w.Stats()
		if s.Records < old.Records || s.Written < old.Written || s.Dropped < old.Dropped || s.Failed < old.Failed ||
			s.WrittenBytes != s.Written*recordSize || s.QueuedBytes > maxBytes ||
			uint64(s.QueuedBytes) != (s.Records-s.Written-s.Dropped-s.Failed)*recordSize {
			t.Errorf("Stats went from %+v to %+v", old, s)
			break
		}
		old = s
		runtime.Gosched()
	}
	w.Close()
	wait()
	var total uint64
	for g := range accepted {
		total += uint64(accepted[g].Load())
	}
	s := w.Stats()
	wantCounts(t, w, total-s.Dropped-s.Failed, s.Dropped, s.Failed)
}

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
