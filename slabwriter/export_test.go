package slabwriter

import "unsafe"

// Reserve does the first step of a Write into the open slab, as a producer
// would that is then descheduled. Calling resume does the rest.
func (w *Writer) Reserve(record []byte) (resume func()) {
	s, size := w.queue.lanes[0].Load(), extentOf(record)
	end := s.reserve(size)
	if !s.holds(end) {
		return func() { s.endAt(end - size) }
	}
	return func() {
		s.fill(end-size, record)
		s.commits[0].shared.Add(uint64(size))
	}
}

// LoadLane stops a producer before its first step, holding the open slab.
// Calling resume tries to add a record to that slab.
func (w *Writer) LoadLane() (resume func(record []byte) bool) {
	return w.queue.lanes[0].Load().append
}

// Lock takes the Writer's mutex.
func (w *Writer) Lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

// Asleep reports whether the output goroutine has nothing, not even a timer,
// to wake it.
func (w *Writer) Asleep() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.phase == asleep && (w.out.timer == nil || !w.out.timer.Stop())
}

// The layout that keeps producers out of each other's cache lines.
const (
	CommitCounterSize = unsafe.Sizeof(commitCounter{})
	BytesBeforeCursor = unsafe.Offsetof(slab{}.cursor) - unsafe.Offsetof(slab{}.forUrgent)
	BytesAfterCursor  = unsafe.Sizeof(slab{}) - unsafe.Offsetof(slab{}.cursor)
)

// The limits that tests go past.
const (
	MaxGaps       = maxGaps
	MaxSharedSlab = maxSharedSlab
	HookGrace     = hookGrace
	HeaderSize    = headerSize
)

// Crowded feeds one processor a history of overlaps, and returns how often it
// would back off if others wrote so many records in each pause.
func Crowded(overlapped func(record int) bool, records, writtenInPause int) (backOffs int) {
	var c commitCounter
	for i := range records {
		if c.crowded(overlapped(i)) {
			backOffs++
			c.judgePause(writtenInPause)
		}
	}
	return backOffs
}

// Slabs returns how many slabs the Writer holds, and their bytes without headers.
func (w *Writer) Slabs() (count, bytes int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queue.memory.held.slabs, w.queue.memory.held.bytes
}
