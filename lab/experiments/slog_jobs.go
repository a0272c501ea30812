package experiments

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	phuslu "github.com/phuslu/log"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/percore/percore/slablog"
)

// A slogOp logs one record. seq counts its goroutine's records.
type slogOp func(seq int)

// A slogJob is what a workload logs, written once for slog.Logger and, if the
// workload measures that too, once for slablog.Logger.
type slogJob struct {
	keys      []string // that each record must have; none if nothing is written
	viaSlog   func(*slog.Logger) slogOp
	viaLogger func(*slablog.Logger) slogOp
}

const (
	slogMessage = "the request was served"
	slogPath    = "/api/v1/orders/recent"
)

func slogStatus(seq int) int { return 200 + seq%5 }
func slogBytes(seq int) int  { return 10_000 + seq%65536 }

func slogLog(l *slog.Logger, level slog.Level, seq int) {
	l.LogAttrs(context.Background(), level, slogMessage,
		slog.String("method", "GET"), slog.String("path", slogPath),
		slog.Int("status", slogStatus(seq)), slog.Int("bytes", slogBytes(seq)), slog.Bool("cached", true))
}

func slogLogDirectly(l *slablog.Logger, level slog.Level, seq int) {
	l.Log(context.Background(), level, slogMessage,
		slog.String("method", "GET"), slog.String("path", slogPath),
		slog.Int("status", slogStatus(seq)), slog.Int("bytes", slogBytes(seq)), slog.Bool("cached", true))
}

func slogAtLevel(level slog.Level, keys ...string) slogJob {
	return slogJob{
		keys:      keys,
		viaSlog:   func(l *slog.Logger) slogOp { return func(seq int) { slogLog(l, level, seq) } },
		viaLogger: func(l *slablog.Logger) slogOp { return func(seq int) { slogLogDirectly(l, level, seq) } },
	}
}

var (
	slogRecord   = slogAtLevel(slog.LevelInfo, "time", "level", "msg", "method", "path", "status", "bytes", "cached")
	slogDisabled = slogAtLevel(slog.LevelDebug)

	slogRequest = slogJob{
		keys: slices.Concat(slogRecord.keys, []string{"request", "user"}),
		viaSlog: func(l *slog.Logger) slogOp {
			return func(seq int) { slogLog(l.With("request", "5f1c9a7e", "user", seq), slog.LevelInfo, seq) }
		},
		viaLogger: func(l *slablog.Logger) slogOp {
			return func(seq int) {
				slogLogDirectly(l.With(slog.String("request", "5f1c9a7e"), slog.Int("user", seq)), slog.LevelInfo, seq)
			}
		},
	}

	slogMixed = slogJob{
		keys: []string{"time", "level", "msg", "service", "version", "order", "id", "total", "customer", "note", "err"},
		viaSlog: func(l *slog.Logger) slogOp {
			l = l.With("service", "checkout", "version", 12).WithGroup("order")
			err := errors.New("card declined: insufficient funds")
			return func(seq int) {
				l.Info("the payment failed", "id", seq, "total", float64(seq%50_000)/100,
					"customer", "Zoë Müller, 東京都", "note", `leave it by the "blue" door`, "err", err)
			}
		},
	}
)

// slogRedact is a typical ReplaceAttr.
func slogRedact(groups []string, a slog.Attr) slog.Attr {
	switch {
	case a.Key == slog.LevelKey && len(groups) == 0:
		a.Key = "log_level"
	case a.Key == "password":
		a.Value = slog.StringValue("hidden")
	}
	return a
}

// The three loggers below write slogRecord through their own typed APIs, with
// their usual timestamps and no caller lookup, sampling or hooks.

func slogZapRecord(w io.Writer) slogOp {
	l := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey: slog.TimeKey, LevelKey: slog.LevelKey, MessageKey: slog.MessageKey,
		EncodeTime: zapcore.EpochTimeEncoder, EncodeLevel: zapcore.CapitalLevelEncoder,
	}), zapcore.AddSync(w), zap.InfoLevel))
	return func(seq int) {
		l.Info(slogMessage, zap.String("method", "GET"), zap.String("path", slogPath),
			zap.Int("status", slogStatus(seq)), zap.Int("bytes", slogBytes(seq)), zap.Bool("cached", true))
	}
}

func slogZerologRecord(w io.Writer) slogOp {
	l := zerolog.New(w)
	return func(seq int) {
		l.Info().Timestamp().Str(slog.MessageKey, slogMessage).Str("method", "GET").Str("path", slogPath).
			Int("status", slogStatus(seq)).Int("bytes", slogBytes(seq)).Bool("cached", true).Send()
	}
}

func slogPhusluRecord(w io.Writer) slogOp {
	l := phuslu.Logger{Level: phuslu.InfoLevel, Writer: phuslu.IOWriter{Writer: w}}
	return func(seq int) {
		l.Info().Str(slog.MessageKey, slogMessage).Str("method", "GET").Str("path", slogPath).
			Int("status", slogStatus(seq)).Int("bytes", slogBytes(seq)).Bool("cached", true).Msg("")
	}
}
