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
	open func(file io.Writer) (io.WriteCloser, error)
}

var (
	slogZapBuffer = slogWriter{open: func(file io.Writer) (io.WriteCloser, error) {
		return writers.NewZap(file), nil
	}}
	slogUnbuffered = slogWriter{open: func(file io.Writer) (io.WriteCloser, error) {
		return slogNopCloser{file}, nil
	}}
	slogSlabs = slogSlabsWith(slabwriter.Config{})
)

func slogSlabsWith(cfg slabwriter.Config) slogWriter {
	return slogWriter{ours: true, open: writersOurs("", cfg).open}
}

type slogNopCloser struct{ io.Writer }

func (slogNopCloser) Close() error { return nil }

// handlers returns slog's JSON handler and ours, with the same options.
func (j slogJob) handlers(opts slog.HandlerOptions) []measure.Contender {
	return []measure.Contender{
		j.handler(slogOverZap, slogZapBuffer, func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, &opts) }),
		j.handler(slogOurs, slogSlabs, func(w io.Writer) slog.Handler {
			return slablog.NewJSONHandler(w.(*slabwriter.Writer), &slablog.Options{HandlerOptions: opts})
		}),
	}
}

// textHandlers returns slog's text handler and ours.
func (j slogJob) textHandlers() []measure.Contender {
	return []measure.Contender{
		j.handler(slogOverZap, slogZapBuffer, func(w io.Writer) slog.Handler { return slog.NewTextHandler(w, nil) }),
		j.handler(slogOurs, slogSlabs, func(w io.Writer) slog.Handler {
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

// loggers returns slablog.Logger on a plain Writer and, where the platform has
// journals, on a Writer with one.
func (j slogJob) loggers() []measure.Contender {
	loggers := []measure.Contender{j.logger(slogOurLogger, slogSlabs)}
	if journalIsSupported {
		place := journalPlaces()[0]
		place.name = slogOurJournal
		loggers = append(loggers, place.contender(func(r *measure.Round, journal string) {
			j.logger(place.name, slogSlabsWith(slabwriter.Config{Journal: journal})).Run(r)
		}))
	}
	return loggers
}

func (j slogJob) logger(name string, writer slogWriter) measure.Contender {
	return j.contender(name, writer, func(w io.Writer) slogOp {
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
		w, err := writer.open(struct{ io.Writer }{file}) // hides Sync, which would time the disk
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
