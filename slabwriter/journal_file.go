package slabwriter

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/percore/percore/internal/journal"
)

// With OpenFile, a journal delivers each record exactly once. Before each write,
// the output notes where in the file the first record will start. The records of
// one call lie back to back there, since planBatch puts notices only in front. So
// the next run can compare them with the file, skip those that arrived, and
// finish one that was cut.

// openFileAndJournal opens OpenFile's two files, and returns how much of the
// first queued record the log file has. The journal's lock comes first: until
// then, its last user may still be writing to the log.
func (w *Writer) openFileAndJournal(path string) (log *logFile, cut int, err error) {
	file, err := journal.Open(w.cfg.Journal, journal.Create)
	if err != nil {
		return nil, 0, err
	}
	if log, err = openLogPath(path); err != nil {
		file.Close()
		return nil, 0, err
	}
	if info, statErr := file.Stat(); statErr == nil && os.SameFile(info, log.info) {
		file.Close()
		err = fmt.Errorf("slabwriter: Journal (%s) is the log file itself", w.cfg.Journal)
	} else {
		cut, err = w.useJournal(file, log)
	}
	if err != nil {
		log.Close()
		return nil, 0, err
	}
	return log, cut, nil
}

// skipArrived settles the pending records that the file already has, and returns how
// much it has of the next. If the program may not read its own log, they are repeated.
func (f *logFile) skipArrived(j *journal.Journal) (cut int) {
	if len(j.Pending()) == 0 || !f.info.Mode().IsRegular() {
		return 0
	}
	content, err := f.openForReading()
	if err != nil {
		return 0
	}
	defer content.Close()
	if cut = j.SkipArrived(f.info, content); cut > 0 {
		f.midLine, f.midRecord = false, true
	}
	return cut
}

// resumeCutRecord starts a batch of the first record, of which the file has a part.
func (o *output) resumeCutRecord(cut int) {
	o.batch = batch{active: true, slab: o.w.queue.head, end: 1, cut: cut}
	o.compose()
}

// notesWrites reports whether the output tells the journal where records go.
func (o *output) notesWrites() bool {
	return o.source != nil && o.source.file != nil && o.w.queue.journal != nil
}

// noteWrite is called by the log file, in the middle of a call of the output's,
// when nothing but the write itself is left to do.
func (o *output) noteWrite(file fs.FileInfo) error {
	w, b := o.w, &o.batch
	w.lock()
	defer w.mu.Unlock()
	if o.retired {
		return ErrClosed // the journal may have a new user
	}
	if b.inCall && b.from < b.end {
		notices := len(b.data) - b.slab.size(b.from, b.end)
		first := b.slab.frames.first + journal.Number(b.from)
		w.queue.journal.file.NoteWrite(first, file, file.Size()-int64(b.cut)+int64(notices))
	}
	return nil
}
