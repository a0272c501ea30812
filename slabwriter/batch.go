package slabwriter

const (
	// maxScratch is the longest batch that is copied to make room for its notices.
	// A longer one makes that room inside its slab.
	maxScratch = 32 << 10
	// From a journal every batch is copied. Only a long record needs more memory
	// for that than this, and an idle output does not keep it.
	maxIdleScratch = 1536 << 10
)

// A batch is what the output is trying to get into the destination: a run of one
// slab's records, with the notices that belong among them. It takes one call if
// all goes well. Either part may be empty.
//
// After each call, whatever the destination has taken whole is counted and
// leaves the batch. So data always starts with a whole record or notice.
type batch struct {
	active bool
	inCall bool // the destination is reading data

	slab      *slab
	from, end int // the records still to go
	notices   int // how many of the output's first notices are still to go
	data      []byte
	cut       int   // how much of the first record or notice the destination has
	held      int   // further bytes that lie unflushed in its buffer; see writeThrough
	shifted   bool  // records have been moved inside the slab
	refusal   error // for a probe, why the records in front of it were refused; see split.go
}

// startBatch starts a batch of the head slab's records. If it must first wait for
// commits or call DropNotice, it does only that, and the next step tries again.
func (o *output) startBatch() {
	s := o.w.queue.head
	if !o.awaitCommits(s) {
		return
	}
	if o.dst == nil {
		// This batch has no data, and only names the records to fail if no destination
		// opens. The real one depends on the destination that does.
		o.batch = batch{active: true, slab: s, from: s.settled, end: s.records()}
		return
	}
	if o.source != nil && o.startProbe() || o.renderNotice(s) {
		return
	}
	o.batch = o.planBatch(s)
	o.compose()
}

// startBatchWithoutRecords starts a batch for what is left over when no record is
// due: a torn record's rest, or a notice. It returns false if it had to call
// DropNotice instead.
func (o *output) startBatchWithoutRecords() bool {
	if o.w.queue.head == nil && o.dst != nil && o.renderNotice(nil) {
		return false
	}
	o.batch = batch{active: true}
	if o.w.queue.head == nil && len(o.notices.list) > 0 {
		o.batch.notices = 1
		o.compose()
	}
	return true
}

// callLimit returns the most bytes for a call of more than one record.
func (o *output) callLimit() int {
	limit := o.w.cfg.MaxWrite
	switch {
	case o.dst.datagrams:
		return 1
	case o.source != nil && o.source.split.limit > 0 && (limit == 0 || o.source.split.limit < limit):
		return o.source.split.limit
	case limit == 0:
		return maxInt
	}
	return limit
}

// planBatch takes as many of the records of s and their notices as one call
// allows, and at least one of either.
//
// Each pass takes the records up to the next notice, and then that notice. After
// every pass compose can put the batch together: either the notices' text fits the
// room in front of the records, or the whole is short enough to copy.
func (o *output) planBatch(s *slab) batch {
	b := batch{active: true, slab: s, from: s.settled, end: s.settled}
	last := s.records()
	if at, ok := o.nextGap(); ok && at.slab == s.number && at.records > b.from {
		last = min(last, at.records) // its notice has no text yet
	}
	start, limit, text := s.start(b.from), o.callLimit(), 0
	size := func(end int) int { return s.start(end) - start + text }
	room := s.roomBefore(b.from)
	if s.frames != nil {
		room = maxInt // the batch is a copy anyway
	}
	for {
		next, hasNotice := last, b.notices < len(o.notices.list)
		if hasNotice {
			next = o.notices.list[b.notices].before(s, b.from)
		}
		if size(next) > limit {
			b.end = max(b.end, s.wholeRecords(start+max(0, limit-text)))
			break
		}
		if b.end = next; !hasNotice || b.end > b.from && o.notesWrites() {
			break
		}
		n := o.notices.list[b.notices].size
		if size(b.end) > 0 && (size(b.end)+n > limit || size(b.end)+n > maxScratch && text+n > room) {
			break
		}
		b.notices, text = b.notices+1, text+n
		if text > room {
			limit = min(limit, maxScratch)
		}
	}
	if size(b.end) == 0 {
		b.end++
	}
	return b
}

// compose sets the batch's data. Without notices that is a part of the slab.
// With them, the records before each one move towards the front of the slab, or
// else all is copied. A journal's records are always copied, without their headers.
func (o *output) compose() {
	b := &o.batch
	if b.notices == 0 && b.slab.frames == nil {
		b.data = b.slab.bytes(b.from, b.end)
		return
	}
	text := o.notices.textOfFirst(b.notices)
	if b.from == b.end {
		b.data = text[:len(text):len(text)]
		return
	}
	s := b.slab
	size := s.size(b.from, b.end) + len(text)
	if b.shifted = len(text) > 0 && len(text) <= s.roomBefore(b.from); b.shifted {
		b.data = s.memory[s.roomBefore(b.from)-len(text):][:0:size]
	} else {
		b.data = o.scratchFor(size)
	}
	from := b.from
	for _, n := range o.notices.list[:b.notices] {
		next := n.before(s, b.from)
		b.data = append(s.appendRecords(b.data, from, next), text[:n.size]...)
		from, text = next, text[n.size:]
	}
	b.data = s.appendRecords(b.data, from, b.end)
}

func (o *output) scratchFor(size int) []byte {
	if cap(o.scratch) < size {
		o.scratch = make([]byte, max(size, min(2*cap(o.scratch), size+size/4)))
	}
	return o.scratch[:0:size]
}

// unshift moves the records that are still to go back to their places, which
// compose has moved them from. They move towards the end, so the last run goes first.
func (o *output) unshift() {
	b, s := &o.batch, o.batch.slab
	data, end := b.data, b.end
	for i := b.notices - 1; i >= -1; i-- {
		from := b.from
		if i >= 0 {
			from = o.notices.list[i].before(s, b.from)
		}
		place := s.bytes(from, end)
		copy(place, data[len(data)-len(place):])
		if data, end = data[:len(data)-len(place)], from; i >= 0 {
			data = data[:len(data)-o.notices.list[i].size]
		}
	}
}

// recordsBeforeNotice returns where the batch's first run of records ends.
func (o *output) recordsBeforeNotice() int {
	if b := &o.batch; b.notices > 0 && b.from < b.end {
		return o.notices.list[0].before(b.slab, b.from)
	}
	return o.batch.end
}

// countTaken counts what the destination has whole, now that it has n more bytes. It
// reports whether that includes a record.
//
// Each pass takes a run of records and then a notice off the front of the batch.
// Throughout, b.data starts with a whole one, of which the destination has b.cut bytes.
func (o *output) countTaken(n int) (anyRecord bool) {
	w, b := o.w, &o.batch
	b.cut += n
	advance := func(size int) { b.data, b.cut = b.data[size:], b.cut-size }
	for {
		if s, next := b.slab, o.recordsBeforeNotice(); b.from < next {
			whole := min(next, s.wholeRecords(s.start(b.from)+b.cut))
			if whole > b.from {
				o.failSkipped(b.refusal)
				size := s.size(b.from, whole)
				w.queue.settle(s, whole)
				w.stats.Written += uint64(whole - b.from)
				w.stats.WrittenBytes += uint64(size)
				b.from, anyRecord = whole, true
				advance(size)
			}
			if whole < next {
				return anyRecord
			}
		}
		if b.notices == 0 || b.cut < o.notices.list[0].size {
			return anyRecord
		}
		advance(o.notices.list[0].size)
		o.notices.removeFirst()
		b.notices--
	}
}

// failSkipped gives up on the records that a probe has jumped over. Any other
// batch starts at the front of the queue.
func (o *output) failSkipped(cause error) {
	w, b := o.w, &o.batch
	for w.queue.head != b.slab {
		w.failSlab(w.queue.head, cause)
	}
	w.fail(b.slab, b.from, cause)
}

// failBatch gives up on the batch's records. Its notices stay owed.
func (o *output) failBatch(cause error) {
	switch b := &o.batch; {
	case b.from < b.end:
		o.failSkipped(cause)
		o.w.fail(b.slab, b.end, cause)
	case b.slab == nil:
		o.countLeftoverTry()
	default:
		o.notices.skipOnce = b.notices > 0 // a notice that always fails must not block the records
	}
	o.endBatch()
	o.withdrawNotices()
}

// endBatch leaves queued whatever is not settled. If the destination has a part
// of a record, it is owed the rest: callers that end a batch in mid-record either
// fail that record, or move to another destination.
func (o *output) endBatch() {
	b, tornNotices := &o.batch, 0
	switch {
	case b.cut+b.held == 0 || o.retired:
	case b.held > 0:
		// Its buffer may end anywhere, so it is owed the rest of the batch.
		tornNotices = b.notices
		o.tearAt(len(b.data), tornNotices)
	case b.from < o.recordsBeforeNotice():
		o.tearAt(b.slab.size(b.from, b.from+1), 0)
	default:
		tornNotices = 1
		o.tearAt(o.notices.list[0].size, tornNotices)
	}
	s := b.slab
	if b.shifted && s.settled < b.end {
		o.unshift()
	}
	for range tornNotices { // unshift still needed them
		o.notices.removeFirst()
	}
	*b = batch{}
	if s != nil && s.settled == s.records() {
		o.w.dequeue(s)
	}
}
