package slabwriter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"reflect"
	"slices"
)

var errPanic = errors.New("slabwriter: destination panicked")

// A destination is the user's writer, with its panics turned into errors and
// its results made to keep io.Writer's rules.
type destination struct {
	w        io.Writer
	maxWrite int
}

func newDestination(w io.Writer, maxWrite int) destination {
	if conn, ok := w.(net.Conn); ok && (isDatagram(conn.LocalAddr()) || isDatagram(conn.RemoteAddr())) {
		maxWrite = 1
	}
	return destination{w, maxWrite}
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
func (d destination) is(other destination) bool {
	return reflect.ValueOf(d.w).Comparable() && d.w == other.w
}

// write returns 0 <= n <= len(p), and either progress or an error. A short
// write that made progress is no error.
func (d destination) write(p []byte) (n int, err error) {
	defer catch(&err)
	n, err = d.w.Write(p)
	n = max(0, min(n, len(p)))
	switch {
	case n == 0 && err == nil:
		return 0, io.ErrShortWrite
	case n > 0 && errors.Is(err, io.ErrShortWrite):
		return n, nil
	}
	return n, err
}

func (d destination) flush() (err error) {
	defer catch(&err)
	switch f := d.w.(type) {
	case interface{ Flush() error }:
		return f.Flush()
	case interface{ Flush() }:
		f.Flush()
	}
	return nil
}

func (d destination) sync() (err error) {
	defer catch(&err)
	if s, ok := d.w.(interface{ Sync() error }); ok {
		if err := s.Sync(); err != nil && !d.cannotSync(err) {
			return err
		}
	}
	return nil
}

// cannotSync reports whether err only says that there is no storage to sync.
func (d destination) cannotSync(err error) bool {
	if slices.ContainsFunc(cannotSyncErrors, func(target error) bool { return errors.Is(err, target) }) {
		return true
	}
	// Systems disagree on the error, so ask the file what it is.
	f, ok := d.w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice|fs.ModeSocket) != 0
}

// catch, deferred, turns a panic into *err.
func catch(err *error) {
	switch v := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("%w: %w", errPanic, v)
	default:
		*err = fmt.Errorf("%w: %v", errPanic, v)
	}
}
