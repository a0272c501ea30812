package slabwriter

import "bytes"

// When a batch is given up on after the destination has taken a part of a record,
// the output keeps the rest as torn, and sends that before anything else. Otherwise
// the next record would be joined to the part. The rest never goes to another
// destination, unless that is OpenFile's same file, unchanged.

// A tornNotice is a notice that ends bytesAfter bytes before the end of torn. It has
// been delivered once no more than that is left.
type tornNotice struct {
	gap
	bytesAfter int
}

// tearAt sets torn to what the destination lacks of the batch's first end bytes.
// notices is the number of notices in those bytes.
func (o *output) tearAt(end, notices int) {
	b, text := &o.batch, 0
	o.torn, o.tornNotices = bytes.Clone(b.data[b.cut+b.held:end]), nil
	for _, n := range o.notices.list[:notices] {
		text += n.size
		noticeEnd := text
		if b.from < b.end {
			noticeEnd += b.slab.size(b.from, n.before(b.slab, b.from))
		}
		o.tornNotices = append(o.tornNotices, tornNotice{n.gap, end - noticeEnd})
	}
}

// abandonTorn is for leaving a destination that is owed the rest of a record. The
// next destination is owed all of each notice that this one does not have whole.
func (o *output) abandonTorn() {
	for _, n := range o.tornNotices {
		if len(o.torn) > n.bytesAfter {
			o.w.gaps.add(n.at, n.records)
		}
	}
	o.torn, o.tornNotices = nil, nil
}
