// Package writers holds what slabwriter is compared with: the writers that
// programs use today, and the ordered design that it was chosen over.
//
// Close delivers what each has accepted. It must come after the last Write.
package writers

import (
	"bufio"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog/diode"
	"go.uber.org/zap/zapcore"
)

// Rivals that have no default of their own get slabwriter's.
const (
	bufferSize    = 256 << 10
	maxBytes      = 4 << 20
	flushInterval = 10 * time.Millisecond
)

type zapWriter struct{ *zapcore.BufferedWriteSyncer }

func (w zapWriter) Close() error { return w.Stop() }

// NewZap returns zap's BufferedWriteSyncer on its defaults.
func NewZap(dst io.Writer) io.WriteCloser {
	return zapWriter{&zapcore.BufferedWriteSyncer{WS: zapcore.AddSync(dst)}}
}

// NewDiode returns zerolog's diode, with as many places as slabwriter's default
// memory has for records of recordSize. When it is full it overwrites the
// oldest.
func NewDiode(dst io.Writer, recordSize int) io.WriteCloser {
	return diode.NewWriter(dst, maxBytes/recordSize, 0, nil)
}

type lockedBufio struct {
	mu  sync.Mutex
	buf *bufio.Writer
}

// NewBufio returns a bufio.Writer behind a mutex. Its calls split records.
func NewBufio(dst io.Writer) io.WriteCloser {
	return &lockedBufio{buf: bufio.NewWriterSize(dst, bufferSize)}
}

func (w *lockedBufio) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.buf.Write(p)
}

func (w *lockedBufio) Close() error { return w.buf.Flush() }
