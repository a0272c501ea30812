package slabwriter

import "github.com/percore/percore/internal/spin"

// A destination that is opened and then refuses a call whole may be broken, or
// may dislike that call, as a rotating file does one above its size limit. The
// output finds out which, so that one bad record does not block the rest:
//
//  1. Once fresh destinations have refused refusalsBeforeSplit calls in a row, it
//     halves the call after each refusal, until a single record is left.
//  2. When that has been refused refusalsBeforeProbe times, each further refusal
//     is followed by a probe: a call with only the record behind it. If probes
//     are refused too, each reaches one record further, in case several bad ones
//     lie together.
//  3. If a probe is taken, the records that it jumped over count as failed. If
//     none is, the destination is broken, and nothing has been lost.
//
// Halving and probing need no pause before them, so a destination that works is
// not taken for one that is down. OpenFile's destinations get neither.
const (
	refusalsBeforeSplit = 2
	refusalsBeforeProbe = 3
	maxProbeDistance    = 16

	// A probe seals the slab that it reads, and in an outage the rest of that slab
	// is room that is lost. So beyond the second slab, probes seal no more once this
	// share of MaxBytes lies unused.
	probeWasteShare = 16
)

// A split is the state of that search. Writer.mu guards it.
type split struct {
	refusals     int    // in a row
	refusedSize  int    // of the last call that was refused
	limit        int    // the most bytes in a call; 0: no limit
	limitedSlab  uint64 // the limit ends with this slab
	loneRefusals int    // of the record at the front, by itself
	distance     int    // of the last probe from the front, in records
	probeAfter   error  // if set, the next batch is a probe, because of this refusal
}

// observe notes the result of a call of so many bytes.
func (s *split) observe(size, taken int, result outcome, freshDestination bool) {
	switch {
	case taken >= s.refusedSize && taken > 0:
		*s = split{} // size was not the trouble
	case taken > 0: // a shorter call got through, so only the probing is over
		*s = split{refusals: s.refusals, refusedSize: s.refusedSize, limit: s.limit, limitedSlab: s.limitedSlab}
	case result == refused && freshDestination:
		s.refusals, s.refusedSize = s.refusals+1, size
	}
}

// narrowDown plans a smaller call or a probe after a refusal, and reports
// whether it has.
func (o *output) narrowDown(refusal error) bool {
	s, b := &o.source.split, &o.batch
	if o.source.file != nil || o.dst.used || s.refusals < refusalsBeforeSplit || b.slab == nil {
		return false
	}
	if b.end-b.from+b.notices > 1 {
		s.limit, s.limitedSlab = max(1, len(b.data)/2), b.slab.number
		return true
	}
	if b.notices > 0 {
		o.notices.skipOnce = true
		return true
	}
	if front := o.w.queue.front(); front != (position{b.slab.number, b.from}) {
		return false // that was a probe
	}
	if s.loneRefusals++; s.loneRefusals < refusalsBeforeProbe {
		return true
	}
	s.distance = s.distance%maxProbeDistance + 1
	if slab, _ := o.recordBehindFront(s.distance); slab == nil {
		s.distance = 1
	}
	if slab, _ := o.recordBehindFront(s.distance); slab != nil {
		s.probeAfter = refusal
	}
	return s.probeAfter != nil
}

// startProbe starts a batch that is a probe, if one is planned.
func (o *output) startProbe() bool {
	s := &o.source.split
	if s.limitedSlab != o.w.queue.head.number {
		s.limit = 0
	}
	refusal := s.probeAfter
	if refusal == nil {
		return false
	}
	s.probeAfter = nil
	slab, i := o.recordBehindFront(s.distance)
	if slab == nil {
		return false
	}
	o.batch = batch{active: true, slab: slab, from: i, end: i + 1, refusal: refusal}
	o.compose()
	return true
}

// recordBehindFront finds the record that is so many behind the next to go out.
// It returns nil if there is none, or if it is not safe to read yet.
func (o *output) recordBehindFront(distance int) (*slab, int) {
	q := &o.w.queue
	spare := q.memory.budget / probeWasteShare
	for s := q.head; s != nil; s = s.next {
		if !s.sealed && spare < 0 && s != q.head.next && !o.w.closed.Load() {
			break
		}
		if q.seal(s); !spin.Until(spin.ForCommit, s.complete) {
			break
		}
		if i := s.settled + distance; i < s.records() {
			return s, i
		}
		distance -= s.records() - s.settled
		spare -= max(0, s.span.size-s.size(0, s.records()))
	}
	return nil, 0
}
