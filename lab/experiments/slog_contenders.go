package experiments

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	phuslu "github.com/phuslu/log"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/writers"
	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// A slogWriter is what stands between a logger and the file.
type slogWriter struct {
	ours bool
	open func(r *measure.Round, file io.Writer) (io.WriteCloser, error)
}

var (
	slogZapBuffer = slogWriter{open: func(_ *measure.Round, file io.Writer) (io.WriteCloser, error) {
		return writers.NewZap(file), nil
	}}
	slogUnbuffered = slogWriter{open: func(_ *measure.Round, file io.Writer) (io.WriteCloser, error) {
		return slogNopCloser{file}, nil
	}}
)

type slogNopCloser struct{ io.Writer }

func (slogNopCloser) Close() error { return nil }

func slogSlabs(config func(*measure.Round) slabwriter.Config) slogWriter {
	return slogWriter{ours: true, open: func(r *measure.Round, file io.Writer) (io.WriteCloser, error) {
		return slabwriter.NewWriter(file, config(r))
	}}
}

func slogDefaultConfig(*measure.Round) slabwriter.Config { return slabwriter.Config{} }

// handlers returns slog's JSON handler and ours, with the same options.
func (j slogJob) handlers(opts slog.HandlerOptions) []measure.Contender {
	return []measure.Contender{
		j.handler(slogOverZap, slogZapBuffer, func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, &opts) }),
		j.handler(slogOurs, slogSlabs(slogDefaultConfig), func(w io.Writer) slog.Handler {
			return slablog.NewJSONHandler(w.(*slabwriter.Writer), &slablog.Options{HandlerOptions: opts})
		}),
	}
}

// textHandlers returns slog's text handler and ours.
func (j slogJob) textHandlers() []measure.Contender {
	return []measure.Contender{
		j.handler(slogOverZap, slogZapBuffer, func(w io.Writer) slog.Handler { return slog.NewTextHandler(w, nil) }),
		j.handler(slogOurs, slogSlabs(slogDefaultConfig), func(w io.Writer) slog.Handler {
			return slablog.NewTextHandler(w.(*slabwriter.Writer), nil)
		}),
	}
}

// slogHandler returns slog's JSON handler on another writer than zap's.
func (j slogJob) slogHandler(name string, writer slogWriter) measure.Contender {
	return j.handler(name, writer, func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, nil) })
}

func (j slogJob) phusluHandler() measure.Contender {
	return j.handler(slogPhusluHandler, slogZapBuffer, func(w io.Writer) slog.Handler { return phuslu.SlogNewJSONHandler(w, nil) })
}

// noHandler returns slog.Logger alone, which no handler can beat.
func (j slogJob) noHandler() measure.Contender {
	j.keys = nil
	return j.handler(slogNoHandler, slogUnbuffered, func(io.Writer) slog.Handler { return slogIdleHandler{slog.DiscardHandler} })
}

// A slogIdleHandler asks for every record, and does nothing with it.
type slogIdleHandler struct{ slog.Handler }

func (slogIdleHandler) Enabled(context.Context, slog.Level) bool  { return true }
func (slogIdleHandler) Handle(context.Context, slog.Record) error { return nil }

func (j slogJob) handler(name string, writer slogWriter, newHandler func(io.Writer) slog.Handler) measure.Contender {
	return j.contender(name, writer, func(w io.Writer) slogOp { return j.viaSlog(slog.New(newHandler(w))) })
}

// logger returns slablog.Logger, on a Writer with the given settings.
func (j slogJob) logger(name string, config func(*measure.Round) slabwriter.Config) measure.Contender {
	return j.contender(name, slogSlabs(config), func(w io.Writer) slogOp {
		return j.viaLogger(slablog.NewLogger(slablog.NewJSONHandler(w.(*slabwriter.Writer), nil)))
	})
}

// contender times a new logger on a new writer, until all is in the file.
func (j slogJob) contender(name string, writer slogWriter, newLogger func(io.Writer) slogOp) measure.Contender {
	return measure.Contender{Name: name, Ours: writer.ours, Run: func(r *measure.Round) {
		file, err := os.Create(filepath.Join(r.Dir(), "records"))
		if !r.Check(err) {
			return
		}
		defer file.Close()
		w, err := writer.open(r, struct{ io.Writer }{file}) // hides Sync, which would time the disk
		if !r.Check(err) {
			return
		}
		op := newLogger(w)
		r.ParallelThen(func(_, n int) {
			for seq := range n {
				op(seq)
			}
		}, func() { r.Check(w.Close()) })

		if _, err := file.Seek(0, io.SeekStart); r.Check(err) {
			r.Check(j.checkRecords(file, r.N))
		}
	}}
}

// checkRecords reports an error unless file has a line for each of n records,
// and the first has all the job's keys.
func (j slogJob) checkRecords(file io.Reader, n int) error {
	if len(j.keys) == 0 {
		n = 0
	}
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 64<<10), 0)
	lines := 0
	for ; scanner.Scan(); lines++ {
		if lines > 0 {
			continue
		}
		for _, key := range j.keys {
			if line := scanner.Bytes(); !bytes.Contains(line, []byte(key+`":`)) && !bytes.Contains(line, []byte(key+"=")) {
				return fmt.Errorf("a record has no %q: %s", key, line)
			}
		}
	}
	if lines != n {
		return errors.Join(fmt.Errorf("%d of %d records were delivered", lines, n), scanner.Err())
	}
	return scanner.Err()
}
