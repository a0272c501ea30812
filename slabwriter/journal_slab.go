package slabwriter

import (
	"github.com/percore/percore/internal/journal"
	"github.com/percore/percore/internal/proc"
)

// frames is what a slab has in addition when it lies in a journal. Producers
// share it by the steps in slab.go, with the cursor and the commit counters on
// the heap as ever. Only the layout differs: each record is a frame, which says
// by itself that it is whole, because the counters die with the process.
//
//	| header 0 | record 0 | header 1 | record 1 |    free    |
//
// Extents and starts count the bytes of records alone, as in any slab.
type frames struct {
	journal *journaled
	offset  int            // of the slab in the journal's data area
	first   journal.Number // set before the cursor is; producers read it after reserving

	// Guarded by Writer.mu.
	starts    []uint32 // of the records that start has walked past so far
	recovered bool     // the slab is the last user's
	kept      bool     // some of its records are for the next user
}

func newJournalSlab(j *journaled, at span, counters int) *slab {
	s := newSlab(at.bytes(), 0, counters)
	s.frames = &frames{journal: j, offset: at.offset}
	s.overhead, s.capacity = journal.FrameOverhead, uint64(min(at.size, journal.MaxSharedSlab))
	return s
}

// newRecoveredSlab returns a complete slab of the records of a run.
func newRecoveredSlab(j *journaled, run journal.Run) *slab {
	s := newSlab(nil, 0, 1)
	s.frames = &frames{journal: j, offset: run.Offset, first: run.First, recovered: true}
	s.reset(extent(run.Records)<<recordShift|extent(run.Bytes), false)
	return s
}

func (f *frames) open(first []byte) { f.first = f.journal.file.OpenSlab(f.offset, first) }

// offsetOf returns the place of the frame of record i, which has that start.
func (f *frames) offsetOf(i, start int) int { return f.offset + start + journal.FrameOverhead*i }

func (f *frames) fill(at extent, record []byte, checksum uint32) {
	i := at.records()
	f.journal.file.Put(f.offsetOf(i, int(at.bytes())), f.first+journal.Number(i), record, checksum)
}

// start is slab.start. The lengths are in the frames, so it walks along them once.
func (f *frames) start(i int) int {
	j := f.journal
	if f.starts == nil {
		f.starts, j.spareStarts = append(j.spareStarts, 0), nil
	}
	starts := f.starts
	for last := len(starts) - 1; last < i; last++ {
		record := j.file.RecordAt(f.offsetOf(last, int(starts[last])))
		starts = append(starts, starts[last]+uint32(len(record)))
	}
	f.starts = starts
	return int(starts[i])
}

// run describes some records of a complete slab to the journal.
func (s *slab) run(from, end int) journal.Run {
	f := s.frames
	return journal.Run{
		First: f.first + journal.Number(from), Records: end - from,
		Offset: f.offsetOf(from, s.start(from)), Bytes: s.size(from, end),
	}
}

// writeFrame is Writer.Write for a Writer with a journal.
func (w *Writer) writeFrame(p []byte) (int, error) {
	j := w.queue.journal
	if uint(len(p)-1) >= w.maxLockFreeFrame || w.closed.Load() {
		return w.writeSlow(p, 0)
	}
	checksum := j.file.Checksum(p)
	id := proc.Pin()
	s := w.queue.lanes[id&(len(w.queue.lanes)-1)].Load()
	if s == nil || int64(id) >= j.producers.Load() {
		proc.Unpin(id)
		return w.writeSlow(p, id)
	}
	size := extentOf(p)
	end := s.reserve(size)
	if !s.holds(end) {
		s.endAt(end - size)
		proc.Unpin(id)
		return w.writeSlow(p, id)
	}
	s.frames.fill(end-size, p, checksum)
	if s.commitQuickly(id, size, end) {
		proc.Unpin(id)
	} else {
		commitAndUnpin(s, id, size, end)
	}
	if w.behind.Load() {
		w.shedding.yield(id)
	}
	return len(p), nil
}
