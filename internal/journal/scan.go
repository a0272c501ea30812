package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Run is records with consecutive numbers, whose frames lie back to back. So it
// is a slab, or a part of one.
type Run struct {
	First   Number
	Records int
	Offset  int // of the first frame, in the data area
	Bytes   int // of the records, without their frames' overhead
}

// End returns the offset after the last frame.
func (r Run) End() int { return r.Offset + r.Bytes + FrameOverhead*r.Records }

func (r Run) next() Number { return r.First + Number(r.Records) }

// Cut splits a run after so many records, which have so many bytes.
func (r Run) Cut(records, bytes int) (front, rest Run) {
	front = Run{r.First, records, r.Offset, bytes}
	return front, Run{front.next(), r.Records - records, front.End(), r.Bytes - bytes}
}

// Records iterates over the records of a run. They are valid until Start or Close.
func (j *Journal) Records(r Run) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for offset := r.Offset; offset < r.End(); {
			record := j.RecordAt(offset)
			if offset += FrameOverhead + len(record); !yield(record) {
				return
			}
		}
	}
}

// lookAhead is how far beyond the state's numbers a whole frame still counts. A
// loss of power can leave a header that is older than the data area. The numbers
// that were used since must be found, or they would be used twice.
const lookAhead = 1 << (16 + indexBits)

// scan finds the pending records. It trusts no length until the checksum has
// confirmed it, so a hole or damage costs only the records that it touches.
//
// The search jumps over a frame that is whole, and otherwise moves on by one byte, so
// it passes no whole, pending frame.
func (j *Journal) scan() {
	floor, limit := Number(j.state.floor), j.state.limit()
	var checkedInVain uint64
	damaged := 0
	for offset := 0; ; {
		skip := bytes.IndexByte(j.data[offset:], marker)
		if offset += skip; skip < 0 || len(j.data)-offset < FrameOverhead {
			break
		}
		h, room := j.headerAt(offset, floor), uint64(len(j.data)-offset-FrameOverhead)
		switch {
		case h.number >= limit+lookAhead || h.length == 0 || h.length > min(j.state.size, MaxRecord):
			offset++
		case h.length <= room && j.Checksum(j.RecordAt(offset)) == h.checksum:
			j.found(h.number, offset, int(h.length))
			offset += FrameOverhead + int(h.length)
		default:
			// Stale bytes may hit the wide lookAhead range by chance, so only a
			// number below limit counts as damage.
			if j.spoiled = append(j.spoiled, offset); h.number < limit {
				damaged++
			}
			// Real frames do not overlap, so only a forged file has this many
			// bytes checked in vain. Believing its lengths keeps the time linear.
			if checkedInVain += min(h.length, room); checkedInVain > 2*uint64(len(j.data)) {
				offset += int(min(h.length, room))
			}
			offset++
		}
	}
	slices.SortStableFunc(j.pending, func(a, b Run) int { return cmp.Compare(a.First, b.First) })
	switch last := len(j.pending) - 1; {
	case last >= 0 && j.pending[last].First >= limit:
		j.state.nextSlab = j.pending[last].First.slab()
		j.noteDamage("its header is older than its records")
	case damaged > 0:
		j.noteDamage(fmt.Sprintf("records that fail their checksum: %d", damaged))
	case j.hasUnexplainedGaps():
		j.noteDamage("records are missing")
	}
}

func (j *Journal) found(n Number, offset, length int) {
	if last := len(j.pending) - 1; last >= 0 {
		// A run is copied as a whole, so even a forged one is no longer than a slab.
		r := &j.pending[last]
		if r.End() == offset && r.next() == n && r.First.slab() == n.slab() &&
			offset+FrameOverhead+length-r.Offset <= MaxSharedSlab {
			r.Records, r.Bytes = r.Records+1, r.Bytes+length
			return
		}
	}
	j.pending = append(j.pending, Run{n, 1, offset, length})
}

// hasUnexplainedGaps reports whether more is missing than a death accounts for.
// That is how damage shows that has wiped out frames' headers. Records that are
// missing from the end of a slab leave no trace.
func (j *Journal) hasUnexplainedGaps() bool {
	var missing uint64
	next := Number(max(j.state.floor, j.state.gapsExplainedBefore))
	// Every slab that was opened has a first record.
	nextSlab := func() uint64 { return (next - 1).slab() + 1 }
	for _, r := range j.pending {
		if r.next() <= next {
			continue
		}
		if r.First.slab() > nextSlab() {
			return true
		}
		missing += uint64(r.First - min(r.First, max(next, firstOf(r.First.slab()))))
		next = r.next()
	}
	return missing > j.state.producers || j.state.nextSlab > nextSlab()
}
