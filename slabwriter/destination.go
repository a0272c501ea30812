package slabwriter

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"reflect"
	"slices"
)

var multiWriterType = reflect.TypeOf(io.MultiWriter())

// A destination is the user's writer, with what the output needs to know of it.
// Its methods run the user's code, so call them under guard and without the
// Writer's mutex.
type destination struct {
	w         io.Writer
	datagrams bool // each call is a message of its own
	buffered  bool // it has a Flush method
	network   bool // Close interrupts a call that hangs

	// For a destination that the Writer owns. Guarded by Writer.mu.
	closer io.Closer // nil once somebody has set out to close it
	broken bool      // a call has failed, so it is to be replaced
	used   bool      // it has taken bytes
}

func newDestination(w io.Writer) *destination {
	d := &destination{w: w}
	if conn, ok := w.(net.Conn); ok {
		d.network = true
		d.datagrams = isDatagram(conn.LocalAddr()) || isDatagram(conn.RemoteAddr())
	}
	switch w.(type) {
	case interface{ Flush() error }, interface{ Flush() }:
		d.buffered = true
	}
	return d
}

func isDatagram(addr net.Addr) bool {
	if addr == nil {
		return false
	}
	switch addr.Network() {
	case "udp", "udp4", "udp6", "ip", "ip4", "ip6", "unixgram", "unixpacket":
		return true
	}
	return false
}

// is reports whether d and other are known to be the same writer.
func (d *destination) is(other *destination) bool {
	return reflect.ValueOf(d.w).Comparable() && d.w == other.w
}

// An outcome says what may be done about a call of a destination's Write.
type outcome uint8

const (
	// The call panicked or exited, so what it wrote is not known. Its records
	// fail.
	crashed outcome = iota
	// It took some bytes or all, without an error. The rest follows at once.
	accepted
	// The file or socket would have blocked. The rest follows after a pause.
	notYet
	// It failed, and says how much it took. The rest may be tried again.
	refused
	// It failed, and may have written more than it says. Another try could
	// write records twice, so they fail.
	inDoubt
	// A datagram failed. That says nothing about the next one.
	datagramFailed
)

// write makes one call, and returns how much of p is known to be taken. A
// program that has set RetryFor trusts its destination's counts.
func (d *destination) write(p []byte, trustCounts bool) (int, outcome, error) {
	n, err := d.w.Write(p)
	n, err = max(0, min(n, len(p))), safeToInspect(err)
	silent := n == 0 && err == nil
	switch {
	case err == nil && n == len(p):
		return n, accepted, nil
	case silent:
		err = io.ErrShortWrite
	}
	switch {
	case !trustCounts && (silent || reflect.TypeOf(d.w) == multiWriterType):
		return 0, inDoubt, err
	case n < len(p) && d.wouldBlock(err):
		return n, notYet, nil
	case n > 0 && n < len(p) && (err == nil || errors.Is(err, io.ErrShortWrite)):
		return n, accepted, nil
	case d.datagrams && n < len(p):
		return 0, datagramFailed, err
	case d.datagrams:
		return n, datagramFailed, err
	}
	return n, refused, err
}

// writeThrough is write and then flush, for a journal: a record in the buffer of
// d would die with the process, so it does not count as taken. held is how much of
// p is in that buffer from earlier tries, and is not written again.
func (d *destination) writeThrough(p []byte, held *int, trustCounts bool) (n int, result outcome, err error) {
	result = accepted
	if *held < len(p) {
		n, result, err = d.write(p[*held:], trustCounts)
		if *held += n; result == inDoubt {
			return 0, result, err
		}
	}
	if flushErr := safeToInspect(d.flush()); flushErr != nil {
		return 0, refused, join(err, flushErr)
	}
	n, *held = *held, 0
	return n, result, err
}

// wouldBlock reports whether err is EAGAIN, fresh from a file or socket. A
// buffer in between may keep its first error, and waiting would never end.
func (d *destination) wouldBlock(err error) bool {
	return err != nil && errors.Is(err, errWouldBlock) && !d.buffered
}

func (d *destination) flush() error {
	switch f := d.w.(type) {
	case interface{ Flush() error }:
		return f.Flush()
	case interface{ Flush() }:
		f.Flush()
	}
	return nil
}

func (d *destination) sync() error {
	s, ok := d.w.(interface{ Sync() error })
	if !ok {
		return nil
	}
	return syncError(d.w, safeToInspect(s.Sync()))
}

// syncError returns err, unless it only says that w has no storage to sync.
func syncError(w io.Writer, err error) error {
	if err == nil {
		return nil
	}
	harmless := append(slices.Clip(cannotSyncErrors), errBadHandle) // what a console says
	if f, ok := w.(*os.File); ok {
		// Systems disagree on the error, so ask the file what it is.
		switch info, statErr := f.Stat(); {
		case statErr != nil:
		case info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice|fs.ModeSocket) != 0:
			return nil
		case info.Mode().IsRegular():
			harmless = cannotSyncErrors
		}
	}
	if onlySays(err, harmless) {
		return nil
	}
	return err
}

// onlySays reports whether every branch of err leads to one of the targets.
func onlySays(err error, targets []error) bool {
	hasBranches := !everyPart(err, func(part error) bool { return len(wrappedBy(part)) < 2 })
	if !hasBranches {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	return !slices.ContainsFunc(wrappedBy(err), func(part error) bool { return part != nil && !onlySays(part, targets) })
}

// takeCloser returns the function that closes an owned destination. Only the
// first caller gets one that does anything.
func (d *destination) takeCloser() func() error {
	c := d.closer
	if c == nil {
		return func() error { return nil }
	}
	d.closer = nil
	return c.Close
}

// closeInBackground closes an owned destination when nobody waits for the result.
func (d *destination) closeInBackground() {
	if d.closer != nil {
		closeIt := d.takeCloser()
		go func() { _ = guard(closeIt) }()
	}
}
