package slabwriter

// ReserveFrame is Reserve for a Writer with a journal. The record must fit.
func (w *Writer) ReserveFrame(record []byte) (resume func()) {
	s, size := w.queue.lanes[0].Load(), extentOf(record)
	end := s.reserve(size)
	return func() {
		s.frames.fill(end-size, record, w.queue.journal.file.Checksum(record))
		s.commits[0].shared.Add(uint64(size))
	}
}
