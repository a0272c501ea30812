package slabwriter

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/percore/percore/internal/journal"
)

var (
	// ErrJournalBusy means that a journal has another user, in this process or
	// another.
	ErrJournalBusy = journal.ErrBusy
	// ErrJournalDamaged means that a journal was damaged or cut short, so that
	// records may be missing from what it yields.
	ErrJournalDamaged = journal.ErrDamaged
)

// A journaled queue has its slabs in a journal's mapping, and tells the journal
// of each slab that it opens and each record that it settles. All else about the
// queue stays the same. Records that the last user left become sealed slabs at
// its front, where they lie.
//
// Invariants:
//
//   - A record is settled in the journal before Stats can show it as written or
//     failed, and before its memory can be used again.
//   - A record that fails while the Writer closes is kept for the next user: it is
//     not settled in the journal, and its slab's memory is not used again.
//   - The user's code never sees the mapping. A batch is a copy, so a call that is
//     abandoned can go on reading it after the journal has a new user.
//   - The mapping is read only under Writer.mu, and written without it only by a
//     producer whose slab is not complete. closeJournal waits for those.
//
// Writer.mu guards it, but for what producers use.
type journaled struct {
	file *journal.Journal
	// producers is how many processor numbers the journal has been told of.
	producers atomic.Int64

	recovering  int  // slabs of the last user's that are still queued
	keeping     bool // a record has been kept, so SettleFront must not pass it
	spareStarts []uint32
}

// useJournal makes the open journal the queue's memory, and queues its records.
// If a log file is given, it first settles the records that are there already, and
// returns how much of the next one is. If it fails, it closes the journal.
func (w *Writer) useJournal(file *journal.Journal, log *logFile) (cut int, err error) {
	q := &w.queue
	if err := file.Start(q.memory.budget); err != nil {
		file.Close()
		return 0, err
	}
	if log != nil {
		cut = log.skipArrived(file)
	}
	q.journal = &journaled{file: file, recovering: len(file.Pending())}
	q.journal.allowProducer(q.procs - 1)
	all := q.memory.useOnly(file.Data())
	taken := make([]span, 0, len(file.Pending()))
	for _, run := range file.Pending() {
		s := newRecoveredSlab(q.journal, run)
		// What lies beyond a lowered MaxBytes takes no room from new records.
		s.span = all.part(run.Offset, run.End())
		taken = append(taken, s.span)
		q.queued.add(s.span.size)
		q.push(s)
		w.stats.Recovered += uint64(run.Records)
	}
	slices.SortFunc(taken, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	q.memory.freeAllBut(all, taken)
	q.shrinkJournalIfRecovered()
	w.noteBacklog()
	if damage := file.Damage(); damage != nil {
		w.hooks.post(damage)
	}
	return cut, nil
}

// openJournal is the whole set-up for a Writer that has no log file.
func (w *Writer) openJournal() error {
	if w.cfg.Journal == "" {
		return nil
	}
	file, err := journal.Open(w.cfg.Journal, journal.Create)
	if err == nil {
		_, err = w.useJournal(file, nil)
	}
	return err
}

// allowProducer lets processor id store frames without the mutex.
func (j *journaled) allowProducer(id int) {
	if int64(id) >= j.producers.Load() {
		j.file.AllowProducers(id + 2) // processors 0 to id, and the holder of the mutex
		j.producers.Store(int64(id + 1))
	}
}

// settle marks the records of s before end as settled, so that they are never
// recovered.
func (q *queue) settle(s *slab, end int) {
	if j := q.journal; j != nil {
		run := s.run(s.settled, end)
		switch {
		case s != q.head || j.keeping:
			j.file.Settle(run)
		case end < s.records():
			j.file.SettleFront(run, s.frames.first+journal.Number(end))
		case s.next != nil:
			j.file.SettleFront(run, s.next.frames.first)
		default:
			j.file.SettleFront(run, j.file.NextSlab())
		}
	}
	s.settled = end
}

// keep is settle for records that stay in the journal, if there is one.
func (q *queue) keep(s *slab, end int) {
	if q.journal != nil {
		q.journal.keeping, s.frames.kept = true, true
	}
	s.settled = end
}

// leaveJournal is for a slab that leaves the queue. It reports whether its memory
// may be used again.
func (q *queue) leaveJournal(s *slab) bool {
	j, f := q.journal, s.frames
	if cap(f.starts) > cap(j.spareStarts) {
		j.spareStarts = f.starts[:0]
	}
	f.starts = nil
	if f.recovered {
		j.recovering--
		q.shrinkJournalIfRecovered()
	}
	return !f.kept
}

// shrinkJournalIfRecovered gives up the space that an earlier MaxBytes needed.
func (q *queue) shrinkJournalIfRecovered() {
	if j := q.journal; j.recovering == 0 && !j.keeping {
		j.file.Shrink(q.memory.budget)
	}
}

// closeJournal frees the journal for its next user. It is for a Writer that has
// stopped and sealed its slabs, whose records stay in the journal.
func (w *Writer) closeJournal() {
	q := &w.queue
	for s := q.head; s != nil; s = s.next {
		for !s.complete() { // its producer needs no lock to finish
			runtime.Gosched()
		}
		w.stats.Failed += uint64(s.records() - s.settled)
	}
	q.head, q.tail = nil, nil
	q.journal.file.Close()
}
