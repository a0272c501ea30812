package experiments

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/writers"
	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

const (
	slogOverZap = "slog+zap"
	slogDirect  = "slog+file"
	slogOurs    = "slablog"
)

// Slog compares slablog with slog's own handler over other writers.
func Slog() measure.Experiment {
	return measure.Experiment{
		Name:  "slog",
		Title: "slablog against slog's JSON handler",
		About: "Every contender encodes with slog's JSON handler, which takes most of the time. slablog saves its " +
			"shared mutex and most of the timestamp's cost. Records go to a file: slog+zap writes through zap's buffered writer, " +
			"and slog+file through nothing. A round starts cold and includes " +
			"draining and closing, nobody calls fsync, and the file's lines are counted afterwards.",
		Workloads: []measure.Workload{{
			Name: "record", About: "Log a record of five attributes",
			Goroutines: []int{1, 10, 1000}, Contenders: slogContenders(slogLog),
		}, {
			Name: "request", About: "Derive a logger with two attributes, and log that record once",
			Goroutines: []int{10}, Contenders: slogContenders(func(logger *slog.Logger, seq int) {
				slogLog(logger.With("request", "5f1c9a7e", "user", seq), seq)
			}),
		}},
		Claims: []measure.Claim{
			speedGoal("record", 10, slogOurs, slogOverZap, 1.1),
			speedGoal("record", 10, slogOurs, slogDirect, 2),
		},
	}
}

func slogLog(logger *slog.Logger, seq int) {
	logger.LogAttrs(context.Background(), slog.LevelInfo, "the request was served",
		slog.String("method", "GET"), slog.String("path", "/api/v1/orders/recent"),
		slog.Int("status", 200+seq%5), slog.Int("bytes", 10_000+seq%65536), slog.Bool("cached", true))
}

type slogUnbuffered struct{ io.Writer }

func (slogUnbuffered) Close() error { return nil }

func slogContenders(op func(logger *slog.Logger, seq int)) []measure.Contender {
	slogs := func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, nil) }
	ours := func(w io.Writer) slog.Handler { return slablog.NewJSONHandler(w.(*slabwriter.Writer), nil) }
	zap := func(dst io.Writer) (io.WriteCloser, error) { return writers.NewZap(dst), nil }
	direct := func(dst io.Writer) (io.WriteCloser, error) { return slogUnbuffered{dst}, nil }
	slab := func(dst io.Writer) (io.WriteCloser, error) { return slabwriter.NewWriter(dst, slabwriter.Config{}) }
	return []measure.Contender{
		{Name: slogOverZap, Run: slogRound(zap, slogs, op)},
		{Name: slogDirect, Run: slogRound(direct, slogs, op)},
		{Name: "slog+slabwriter", Ours: true, Run: slogRound(slab, slogs, op)},
		{Name: slogOurs, Ours: true, Run: slogRound(slab, ours, op)},
	}
}

func slogRound(open slabsOpener, handler func(io.Writer) slog.Handler, op func(*slog.Logger, int)) func(*measure.Round) {
	return func(r *measure.Round) {
		path := filepath.Join(r.Dir(), "records")
		file, err := os.Create(path)
		if !r.Check(err) {
			return
		}
		defer file.Close()
		w, err := open(&slabsMeter{dst: file}) // which hides the file's Sync
		if !r.Check(err) {
			return
		}
		logger := slog.New(handler(w))
		r.ParallelThen(func(_, n int) {
			for seq := range n {
				op(logger, seq)
			}
		}, func() { r.Check(w.Close()) })

		written, err := os.ReadFile(path)
		if lines := bytes.Count(written, []byte("\n")); r.Check(err) && lines != r.N {
			r.Check(fmt.Errorf("%d of %d records were delivered", lines, r.N))
		}
	}
}
