package slabwriter

import (
	"runtime"
	"sync/atomic"

	"github.com/percore/percore/internal/proc"
)

const (
	maxShedCounters = 32
	// counting is the bit that makes a shed counter accept records.
	counting = 1 << 63

	// A producer that is ahead of the output yields at every Write at first. If
	// that brings no progress, the destination itself is slow, and it yields
	// rarely.
	eagerYields     = 1024
	lateYieldsEvery = 64
)

// shedding lets producers drop records without the mutex, which the output
// needs in order to make room.
//
// A producer that finds no room under the mutex starts it. From then on, a record
// that is at least as long is counted on its processor's counter, and that is
// all. Whoever makes room or queues a record stops it first, which collects the
// counts. So all the records of one spell are missing from the same place.
//
// One atomic addition both counts a record and shows whether the counter was
// still counting, so no record is counted after its spell has been collected.
type shedding struct {
	counters []shedCounter // a power of two of them; none unless the Writer sheds
	shortest atomic.Int64  // the shortest record that is shed; 0 while stopped
	dropped  func(records uint64)

	// sharesCores is set if there are more processors than cores. The output may then
	// have a processor, and still wait for a producer's thread to leave a core.
	sharesCores bool
}

type shedCounter struct {
	records atomic.Uint64
	yields  atomic.Uint32 // chances to yield since the last progress; only a hint
	_       [proc.CacheLine - 12]byte
}

func (s *shedding) counter(id int) *shedCounter { return &s.counters[id&(len(s.counters)-1)] }

// shed drops a record of n bytes and returns true, if that is its fate anyway.
func (s *shedding) shed(id, n int) bool {
	shortest := s.shortest.Load()
	return shortest != 0 && int64(n) >= shortest && s.counter(id).records.Add(1)&counting != 0
}

// startShedding is for a caller that has just dropped a record of n bytes.
func (w *Writer) startShedding(n int) {
	s, q := &w.shedding, &w.queue
	if q.lanes[q.lastLane()].Load() != nil {
		return // shorter records still fit there, and would come between the drops
	}
	for i := range s.counters {
		s.counters[i].records.Store(counting)
	}
	s.shortest.Store(int64(n))
}

// count returns the records shed in this spell so far. It needs Writer.mu.
func (s *shedding) count() (records uint64) {
	if s.shortest.Load() != 0 {
		for i := range s.counters {
			records += s.counters[i].records.Load() &^ counting
		}
	}
	return records
}

// stop ends the spell, if there is one. It needs Writer.mu.
func (s *shedding) stop() {
	if s.shortest.Load() == 0 {
		return
	}
	s.shortest.Store(0)
	var records uint64
	for i := range s.counters {
		records += s.counters[i].records.Swap(0) &^ counting
	}
	if records > 0 {
		s.dropped(records)
	}
}

// yield lets the output goroutine have a processor. Producers that never wait
// would otherwise keep it in the scheduler's queue for many time slices, and
// shed what the destination could have taken.
func (s *shedding) yield(id int) {
	n := s.counter(id).yields.Add(1)
	if n <= eagerYields || n%lateYieldsEvery == 0 {
		runtime.Gosched()
	}
	if s.sharesCores && n%lateYieldsEvery == 0 {
		yieldThread()
	}
}

// noteBacklog tells producers whether to yield.
func (w *Writer) noteBacklog() {
	behind := w.cfg.DropWhenFull && w.queue.isHalfFull()
	if behind != w.behind.Load() {
		w.behind.Store(behind)
	}
}

// renewYields is for when the output has made progress.
func (w *Writer) renewYields() {
	if w.behind.Load() {
		for i := range w.shedding.counters {
			w.shedding.counters[i].yields.Store(0)
		}
	}
}
