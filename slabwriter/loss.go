package slabwriter

// A lossError says why records failed since the last flush. Of a long run of
// causes it keeps the one that started it and the latest.
type lossError struct{ first, last error }

func (e *lossError) Error() string {
	text := "slabwriter: records lost: " + e.first.Error()
	if last := e.last.Error(); last != e.first.Error() {
		text += "; later: " + last
	}
	return text
}

func (e *lossError) Unwrap() []error { return []error{e.first, e.last} }

// lose notes that records were given up on, for the flushes that wait and for
// the next one.
func (w *Writer) lose(cause error) {
	loss := &lossError{cause, cause}
	if w.lost != nil {
		loss.first = w.lost.first
	}
	w.lost = loss
	for r := w.flushes.head; r != nil; r = r.behind {
		r.lost = loss
	}
}

// countFailed counts records that were given up on at a place in the output.
func (w *Writer) countFailed(at position, records int, cause error) {
	w.stats.Failed += uint64(records)
	w.lose(cause)
	if w.cfg.DropNotice != nil && w.out.source != nil {
		w.gaps.add(at, uint64(records))
	}
}

// fail gives up on the records of s that come before end.
func (w *Writer) fail(s *slab, end int, cause error) {
	if end <= s.settled {
		return
	}
	w.countFailed(position{s.number, s.settled}, end-s.settled, cause)
	if w.closed.Load() {
		w.queue.keep(s, end)
	} else {
		w.queue.settle(s, end)
	}
}

// failSlab gives up on what is left of a complete slab that no call reads.
func (w *Writer) failSlab(s *slab, cause error) {
	o, wasHead := w.out, s == w.queue.head
	w.fail(s, s.records(), cause)
	if o.batch.slab == s {
		o.endBatch()
	} else {
		w.dequeue(s)
	}
	if wasHead && !o.batch.active {
		o.withdrawNotices()
	}
}

// dequeue removes a slab whose records are all settled.
func (w *Writer) dequeue(s *slab) {
	if s.lender != nil {
		s.lender.finish(nil)
	}
	w.shedding.stop()
	w.queue.remove(s)
	w.noteBacklog()
}
