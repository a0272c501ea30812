package journal

import "slices"

// OpenSlab stores the first frame of the next slab, and returns its number. The
// slab's other records have the numbers that follow, and may be Put once this has
// returned.
func (j *Journal) OpenSlab(offset int, record []byte) Number {
	n := j.NextSlab()
	j.Put(offset, n, record, j.Checksum(record))
	step("stored a slab's first frame")
	j.state.nextSlab++
	j.save()
	return n
}

// NextSlab returns the number that the next slab's first record will have.
func (j *Journal) NextSlab() Number { return firstOf(j.state.nextSlab) }

// AllowProducers must be called before n goroutines may be in Put at once, so that
// the frames that they leave unfinished are not taken for damage. Start allows one.
func (j *Journal) AllowProducers(n int) {
	j.state.producers = max(j.state.producers, uint64(n))
	j.save()
}

// SettleFront marks the first pending records, r, as not to be recovered, all at
// once. The records that are still pending have numbers from next on.
func (j *Journal) SettleFront(r Run, next Number) {
	j.state.floor = uint64(next)
	j.state.note.pass(r)
	j.save()
}

// Settle is SettleFront for records that have pending ones in front of them. It
// erases them one by one, from the back, so that what a death leaves of them
// still starts where the note says.
func (j *Journal) Settle(r Run) {
	j.state.gapsExplainedBefore = max(j.state.gapsExplainedBefore, uint64(r.next()))
	j.save()
	offsets, offset := make([]int, 0, r.Records), r.Offset
	for record := range j.Records(r) {
		offsets = append(offsets, offset)
		offset += FrameOverhead + len(record)
	}
	for i := range offsets {
		j.eraseAt(offsets[len(offsets)-1-i])
	}
	j.state.note.pass(r)
	j.save()
}

// SettlePending settles the first pending records, which have so many bytes.
// They must be in one run.
func (j *Journal) SettlePending(records, bytes int) { j.settlePending(0, records, bytes) }

func (j *Journal) settlePending(i, records, bytes int) {
	var settled Run
	settled, j.pending[i] = j.pending[i].Cut(records, bytes)
	switch {
	case j.pending[i].Records > 0:
	case i == 0:
		j.pending = j.pending[1:]
	default:
		j.pending = slices.Delete(j.pending, i, i+1)
	}
	switch {
	case i > 0:
		j.Settle(settled)
	case len(j.pending) > 0:
		j.SettleFront(settled, j.pending[0].First)
	default:
		j.SettleFront(settled, j.NextSlab())
	}
}
