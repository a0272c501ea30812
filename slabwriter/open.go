package slabwriter

import (
	"context"
	"errors"
	"fmt"
	"io"
)

var errNotOwned = fmt.Errorf("slabwriter: Reopen needs a destination from Open or OpenFile: %w", errors.ErrUnsupported)

// Open returns a Writer that owns its destination: it gets one from open,
// replaces it when it fails, and closes it at Close or SetDestination. Open does
// not wait for open, so a service starts while its collector is down.
//
// The context covers one call of open, as [net.Dialer.DialContext]'s does. It ends
// after StallTimeout or when the Writer stops, and a destination that is
// returned after that is closed. Calls of open never overlap.
//
// After a call fails, or hangs on a network connection for StallTimeout, the
// Writer closes that destination and opens another, with pauses that grow to a
// second. A record that was cut starts again, whole. Bytes that the old
// destination had accepted may be lost with it.
//
// Unless RetryFor is set, records stay queued for as long as the outage lasts.
// Once it is a second old nobody waits on it: a Write without room fails the
// oldest records, or sheds its own in a drop mode, and Flush, Sync and Urgent
// writes return the cause. A record that fresh destinations keep refusing, while
// they take the next one, counts as failed.
func Open(open func(context.Context) (io.WriteCloser, error), cfg Config) (*Writer, error) {
	if open == nil {
		return nil, errors.New("slabwriter: open is nil")
	}
	w, err := newWriter(cfg)
	if err != nil {
		return nil, err
	}
	w.lock()
	defer w.unlock()
	if err := w.openJournal(); err != nil {
		return nil, err
	}
	w.startOutput(nil, &source{open: open})
	w.out.startOpening()
	return w, nil
}

// OpenFile is [Open] for a file, which it opens at once. It appends, and creates
// the file with mode 0600. If the file does not end in a newline, it adds one
// before the first record.
//
// When the file has been renamed or removed, the next records go to a new one at
// path, which gets the old one's mode. No signal is needed. A record that a full
// disk cut is finished when there is space again.
//
// With a Journal, the death of the process neither loses nor repeats a record, if the
// next run finds the same regular file unchanged and may read it.
func OpenFile(path string, cfg Config) (*Writer, error) {
	w, err := newWriter(cfg)
	if err != nil {
		return nil, err
	}
	w.lock()
	defer w.unlock()
	var file *logFile
	var cut int
	if cfg.Journal == "" {
		file, err = openLogPath(path)
	} else {
		file, cut, err = w.openFileAndJournal(path)
	}
	if err != nil {
		return nil, err
	}
	at, dst := file.at, newDestination(file)
	dst.closer = file
	w.startOutput(dst, &source{file: at, open: func(context.Context) (io.WriteCloser, error) { return at.open() }})
	if w.out.notesWrites() {
		at.beforeWrite = w.out.noteWrite
	}
	if cut > 0 {
		w.out.resumeCutRecord(cut)
	}
	return w, nil
}

// Reopen flushes, syncs and closes a destination that the Writer owns, waits for
// a new one, and returns the error of opening that. An error from the old one
// goes to the next Sync or Close. After StallTimeout without progress Reopen
// returns [ErrStalled].
//
// If the Writer owns no destination, the error wraps [errors.ErrUnsupported].
func (w *Writer) Reopen() error {
	defer w.hooks.catchUp(nil, hookGrace)
	w.lock()
	defer w.unlock()
	switch {
	case w.closed.Load():
		return ErrClosed
	case w.out.source == nil:
		return errNotOwned
	}
	r := w.newWaiter(reopen, nil)
	defer w.recycle(r)
	w.requestFlush(r)
	w.out.allowLastTry()
	if !w.await(r, &w.stall, nil) {
		return join(w.out.health.cause, ErrStalled)
	}
	return r.err
}
