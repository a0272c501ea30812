package slabwriter

import "time"

// Stats is a snapshot of a [Writer]'s counters. All but QueuedBytes and Waiting
// only grow.
type Stats struct {
	// Records counts non-empty writes, other than those that got ErrClosed. One
	// that waits is counted when it finds room or is dropped. After Close,
	// Records is Written + Dropped + Failed.
	Records uint64 `json:"records"`
	// Written counts the records that the destination took whole.
	Written uint64 `json:"written"`
	// Dropped counts the records that were shed for lack of room.
	Dropped uint64 `json:"dropped"`
	// Failed counts the records given up on because the destination failed or
	// hung. They may have arrived all the same, or in part.
	Failed uint64 `json:"failed"`
	// WrittenBytes is the total length of the Written records.
	WrittenBytes uint64 `json:"written_bytes"`
	// WriteCalls counts calls of the destination's Write.
	WriteCalls uint64 `json:"write_calls"`
	// WriteErrors counts those of them that failed or panicked.
	WriteErrors uint64 `json:"write_errors"`
	// QueuedBytes is the total length of the records in the Writer's memory,
	// including those in a call that has not returned.
	QueuedBytes int `json:"queued_bytes"`
	// Waiting is the number of Writes, Urgent ones too, that wait for room now.
	Waiting int `json:"waiting"`
	// WaitTime is the total time of all the waits for room that have ended.
	WaitTime time.Duration `json:"wait_time_ns"`
	// Recovered counts the records taken over from the journal. They count in
	// Records too.
	Recovered uint64 `json:"recovered"`
}

// Stats returns the Writer's counters. It answers even while the destination
// hangs.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := w.stats
	stats.Dropped += w.shedding.count()
	stats.Waiting = w.blocked.len + w.blockedUrgent.len
	stats.WaitTime = w.blocked.waited + w.blockedUrgent.waited
	queued, bytes := w.queue.unsettled()
	if w.out == nil {
		// A Close that gives up leaves the slabs as they are, so that it need
		// not wait for a producer in mid-record.
		stats.Failed += queued
		queued, bytes = 0, 0
	}
	stats.Records = stats.Written + stats.Dropped + stats.Failed + queued
	stats.QueuedBytes = bytes
	return stats
}
