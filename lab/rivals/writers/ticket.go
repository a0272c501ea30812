package writers

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/internal/proc"
)

const (
	maxRings   = 256
	headerSize = 8 // a ticket and a length; entries are padded to a multiple of it
)

var errTicketLimit = errors.New("writers: record or processor number too large for Ticket")

// Ticket keeps order with a ring for each processor and one shared counter.
// A producer stamps its record with the counter's next value, and the I/O
// goroutine merges the rings by stamp into the buffer that it writes.
//
// Producers share only the counter's cache line, but every record is copied
// twice, the second time by the goroutine that a file already keeps busy.
type Ticket struct {
	ringSize uint64 // a power of two
	rings    [maxRings]atomic.Pointer[ring]
	_        proc.Pad
	tickets  atomic.Uint32
	_        proc.Pad

	mu     sync.Mutex
	room   sync.Cond // a ring's tail has moved
	active []*ring   // guarded by mu

	wake chan struct{} // closed by Close
	done chan error
}

type ring struct {
	buf  []byte
	head atomic.Uint64 // stored by the pinned producer
	_    proc.Pad
	tail atomic.Uint64 // stored by the I/O goroutine
}

func entrySize(n int) uint64 { return uint64(n+2*headerSize-1) &^ (headerSize - 1) }

// NewTicket starts a writer to dst.
func NewTicket(dst io.Writer) *Ticket {
	share := max(bufferSize, maxBytes/runtime.GOMAXPROCS(0))
	w := &Ticket{ringSize: 1 << (bits.Len(uint(share)) - 1), wake: make(chan struct{}, 1), done: make(chan error)}
	w.room.L = &w.mu
	go w.deliver(dst)
	return w
}

// Write queues p, of less than 256 KiB, as one record.
func (w *Ticket) Write(p []byte) (int, error) {
	size := entrySize(len(p))
	for {
		id := proc.Pin()
		if id >= maxRings || size > bufferSize {
			proc.Unpin(id)
			return 0, errTicketLimit
		}
		r := w.rings[id].Load()
		if r == nil {
			proc.Unpin(id)
			w.addRing(id)
			continue
		}
		head, tail := r.head.Load(), r.tail.Load()
		if head+size-tail > w.ringSize {
			proc.Unpin(id)
			w.awaitRoom(r, tail)
			continue
		}
		entry := r.buf[head&(w.ringSize-1):]
		binary.LittleEndian.PutUint32(entry, w.tickets.Add(1))
		binary.LittleEndian.PutUint32(entry[4:], uint32(len(p)))
		if n := copy(entry[headerSize:], p); n < len(p) {
			copy(r.buf, p[n:])
		}
		r.head.Store(head + size)
		proc.Unpin(id)
		if (head+size)/bufferSize != head/bufferSize {
			w.signal()
		}
		return len(p), nil
	}
}

func (w *Ticket) addRing(id int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rings[id].Load() == nil {
		r := &ring{buf: make([]byte, w.ringSize)}
		w.active = append(w.active, r)
		w.rings[id].Store(r)
	}
}

func (w *Ticket) awaitRoom(r *ring, tail uint64) {
	w.signal()
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.tail.Load() == tail {
		w.room.Wait()
	}
}

func (w *Ticket) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Ticket) deliver(dst io.Writer) {
	m := merger{next: 1, out: make([]byte, 0, 2*bufferSize)}
	ticks := time.Tick(flushInterval)
	var err error
	for open := true; open; {
		select {
		case _, open = <-w.wake:
		case <-ticks:
		}
		for more := true; more; {
			w.mu.Lock()
			rings := w.active
			w.mu.Unlock()
			more = m.merge(rings)
			w.mu.Lock()
			w.room.Broadcast()
			w.mu.Unlock()
			if len(m.out) > 0 && err == nil {
				_, err = dst.Write(m.out)
			}
		}
	}
	w.done <- err
}

// Close delivers every record and returns the destination's first error.
func (w *Ticket) Close() error {
	close(w.wake)
	return <-w.done
}

type merger struct {
	next  uint32 // the ticket that is due
	out   []byte
	spans []span
}

// A span is the part of a ring that is ready. The merge works on these copies,
// to leave the producers' cache lines alone.
type span struct {
	*ring
	from, to uint64
}

// merge refills m.out in ticket order, and reports whether it is full.
func (m *merger) merge(rings []*ring) bool {
	m.out, m.spans = m.out[:0], m.spans[:0]
	for _, r := range rings {
		m.spans = append(m.spans, span{r, r.tail.Load(), r.head.Load()})
	}
	for before := -1; before != len(m.out); {
		before = len(m.out)
		for i := range m.spans {
			m.takeRun(&m.spans[i])
		}
	}
	for _, s := range m.spans {
		s.tail.Store(s.from)
	}
	return len(m.out) >= bufferSize
}

// takeRun copies records from s for as long as it has the ticket that is due.
func (m *merger) takeRun(s *span) {
	for s.from < s.to && len(m.out) < bufferSize {
		entry := s.buf[s.from&uint64(len(s.buf)-1):]
		if binary.LittleEndian.Uint32(entry) != m.next {
			return
		}
		n := int(binary.LittleEndian.Uint32(entry[4:]))
		first := min(n, len(entry)-headerSize)
		m.out = append(m.out, entry[headerSize:][:first]...)
		if first < n {
			m.out = append(m.out, s.buf[:n-first]...)
		}
		s.from += entrySize(n)
		m.next++
	}
}
