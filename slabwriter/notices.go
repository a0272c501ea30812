package slabwriter

import "slices"

const (
	noticeCapacity = 512
	// maxNoticeText bounds the text that is made ahead of its call.
	maxNoticeText = 16 << 10
)

// A notice is a gap for which DropNotice has given the text.
type notice struct {
	gap
	size int
}

// before returns the index of the record of s that the notice precedes, among
// those from first onwards.
func (n notice) before(s *slab, first int) int {
	if n.at.slab < s.number {
		return first
	}
	return max(first, min(n.at.records, s.records()))
}

// notices are those that the output has made and not yet sent. They belong to
// the head slab, are in the order of output, and come before all of Writer.gaps
// whenever a batch is planned; renderNotice sees to that.
// They travel in the same calls as records, so they cost no calls of their own.
type notices struct {
	list []notice
	text []byte // of all of list, from sent onwards
	sent int
	hook []byte // what DropNotice appends to

	skipOnce bool // the next batch goes without notices
}

func (ns *notices) textOfFirst(count int) []byte {
	size := 0
	for _, n := range ns.list[:count] {
		size += n.size
	}
	return ns.text[ns.sent:][:size]
}

// removeFirst leaves the text where it is, because a batch may refer to it.
func (ns *notices) removeFirst() {
	ns.sent += ns.list[0].size
	ns.list = slices.Delete(ns.list, 0, 1)
}

// withdrawNotices turns the notices back into gaps, which can merge with others
// and can go to another output.
func (o *output) withdrawNotices() {
	for len(o.notices.list) > 0 {
		o.w.gaps.add(o.notices.list[0].at, o.notices.list[0].records)
		o.notices.removeFirst()
	}
}

// owesNotice reports whether there is a notice to send while the queue is empty.
func (o *output) owesNotice() bool {
	return o.w.queue.head == nil && len(o.w.gaps)+len(o.notices.list) > 0
}

// nextGap returns the position of the first gap that has no notice yet.
func (o *output) nextGap() (at position, ok bool) {
	w := o.w
	if len(w.gaps) == 0 {
		return at, false
	}
	w.gaps.mergeUpTo(w.queue.front())
	return w.gaps[0].at, true
}

// renderNotice calls DropNotice for the next gap that can travel with the
// records of s, or with none if s is nil. It reports whether there was one.
func (o *output) renderNotice(s *slab) bool {
	w, ns := o.w, &o.notices
	if s != nil && (ns.skipOnce || o.health.doubtsCollector()) {
		ns.skipOnce = false
		o.withdrawNotices()
		return false
	}
	at, ok := o.nextGap()
	if n := len(ns.list); ok && n > 0 && ns.list[n-1].at.after(at) {
		// Records have failed in front of these notices, so they are made again, in order.
		o.withdrawNotices()
		at, ok = o.nextGap()
	}
	if !ok || len(ns.text)-ns.sent >= maxNoticeText || !o.travelsWith(s, at) {
		return false
	}
	if ns.hook == nil {
		ns.hook = make([]byte, 0, noticeCapacity)
	}
	ns.text, ns.sent = slices.Delete(ns.text, 0, ns.sent), 0
	// It joins the list first, so that a retirement during the hook withdraws it.
	g := w.gaps[0]
	w.gaps = slices.Delete(w.gaps, 0, 1)
	ns.list = append(ns.list, notice{gap: g})
	var text []byte
	o.runUnlocked(func() error {
		text = w.cfg.DropNotice(ns.hook, g.records)
		return nil
	}, func(error) {
		if last := len(ns.list) - 1; last >= 0 && len(text) == 0 {
			ns.list = ns.list[:last]
		} else if last >= 0 {
			ns.list[last].size, ns.text = len(text), append(ns.text, text...)
		}
	})
	return true
}

// travelsWith reports whether a gap's notice belongs in a call of the records
// of s. At the back of the queue new gaps keep appearing while producers shed,
// so only one is taken there: the records must get their turn.
func (o *output) travelsWith(s *slab, at position) bool {
	list := o.notices.list
	switch {
	case s == nil:
		return len(list) == 0
	case at.slab != s.number:
		return false
	case at.records < s.records():
		return true
	}
	// At the end of s. If a slab follows, the notice goes in front of that one,
	// where no record has to move for it.
	return s.next == nil && (len(list) == 0 || list[len(list)-1].before(s, s.settled) < s.records())
}
