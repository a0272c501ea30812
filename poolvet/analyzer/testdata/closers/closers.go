// Package closers has second calls of methods that Put a field.
package closers

import (
	"bytes"
	"io"

	"example.com/cases/closers/stream"
)

func deferredAndChecked(out io.WriteCloser) error {
	w := stream.NewWriter(out)
	defer w.Close()
	return w.Close() // want `^w.buf is put back twice: by the Close at line 14 and again by the deferred Close at line 13$`
}

func nilTestIsNoGuard(c *stream.NilChecked) {
	c.Close()
	c.Close() // want `^c.Buf is put back twice`
}

func flagIsNeverTested(c *stream.UnreadFlag, failed bool) {
	if failed {
		c.Close()
	}
	c.Close() // want `^c.buf is put back twice`
}

type file struct {
	w    *stream.Writer
	tail stream.NilChecked
}

func (f *file) close() { f.w.Close() }

func nested(f *file) {
	f.close()
	f.close() // want `^f.w.buf is put back twice`
}

func inFields(f *file) {
	f.w.Close()
	f.w.Close() // want `^f.w.buf is put back twice`
	f.tail.Close()
	f.tail.Close() // want `^f.tail.Buf is put back twice`
}

func writeErrorIsNoGuard(w *stream.Writer) error {
	defer w.Finish()
	return w.Finish() // want `^w.buf is put back twice`
}

func behindInterface(out io.WriteCloser) error {
	c, err := stream.Open(out)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Close() // want `^c.buf is put back twice`
}

// The rest is correct.

func guardedByError(w *stream.Writer, c *stream.Safe) {
	defer w.CloseByInnerError()
	w.CloseByInnerError()
	defer c.Close()
	c.Close()
}

func safeBehindInterface() {
	a, b := stream.OpenSafe(), stream.OpenEither(nil)
	defer a.Close()
	a.Close()
	defer b.Close()
	b.Close()
}

func cleared(a, b, c *stream.Safe) {
	defer a.CloseAndClear()
	a.CloseAndClear()
	defer b.CloseAndClearByCallee()
	b.CloseAndClearByCallee()
	defer c.CloseAndClearLater()
	c.CloseAndClearLater()
}

func guarded(a, b, c, d *stream.Safe) {
	defer a.CloseByFlag()
	a.CloseByFlag()
	defer b.CloseByAtomic()
	b.CloseByAtomic()
	defer c.CloseOnce()
	c.CloseOnce()
	defer d.CloseOnceByMethod()
	d.CloseOnceByMethod()
}

func differentFields(c *stream.Duplex) {
	c.CloseRead()
	c.CloseWrite()
}

func eachOnce(all []*stream.Writer) {
	for _, w := range all {
		w.Close()
	}
}

func reopened(w *stream.Writer, run func(func())) {
	w.Close()
	w.Reopen()
	w.Close()
	run(func() { w.Reopen() })
	w.Close()
}

func refilled(c *stream.NilChecked) {
	c.Close()
	c.Buf = new(bytes.Buffer)
	c.Close()
}

func (f *file) refill() { f.tail.Buf = new(bytes.Buffer) }

func refilledByOwner(f *file) {
	f.tail.Close()
	f.refill()
	f.tail.Close()
}

func (f *file) closeAndClear() {
	if f.w != nil {
		f.w.Close()
		f.w = nil
	}
}

func outerClears(f *file) {
	f.closeAndClear()
	f.closeAndClear()
}
