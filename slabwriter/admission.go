package slabwriter

// accept queues a record or sheds it, as the settings say.
func (w *Writer) accept(p []byte, lane int) error {
	switch {
	case w.closed.Load():
		return ErrClosed
	case len(p) == 0:
		return nil
	case len(p) > w.cfg.MaxBytes:
		return w.acceptOversize(p)
	case w.tryAdd(p, lane):
		return nil
	case w.cfg.DropWhenFull:
		w.drop()
		return nil
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.blocked.push(r)
	if !w.await(r, &w.block, nil) {
		w.drop()
		w.admit()
	}
	return r.err
}

func (w *Writer) acceptOversize(p []byte) error {
	if w.cfg.DropWhenFull || w.cfg.BlockTimeout > 0 {
		w.drop()
		return ErrTooLarge
	}
	r := w.newWaiter(write, p)
	defer w.recycle(r)
	w.queue.lend(r)
	w.await(r, &forever, nil)
	r.slab.buf = nil
	return r.err
}

// tryAdd queues a record if there is room. Fresh slabs go to those who are
// waiting first, or short records would starve a long one.
func (w *Writer) tryAdd(p []byte, lane int) bool {
	if w.blocked.head != nil {
		return w.queue.append(p, lane)
	}
	return w.queue.add(p, lane)
}

// admit copies in the records of blocked Writes, in order of arrival, while
// there is room. Waking them to do it would let newcomers take the room first.
func (w *Writer) admit() {
	for r := w.blocked.head; r != nil && w.queue.add(r.record, w.queue.lastLane()); r = w.blocked.head {
		if r.op == write {
			r.finish(nil)
		} else {
			r.leave()
			w.requestFlush(r)
		}
	}
}

func (w *Writer) drop() {
	w.stats.Dropped++
	if w.cfg.DropNotice != nil {
		w.gaps.add(w.queue.back())
	}
}
