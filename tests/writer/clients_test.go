package writer_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/percore/percore/slabwriter"
)

var padding = strings.Repeat("x", 120)

// An event is what every logger here writes.
type event struct {
	Level          string
	Source, Number int
	Padding        string
}

func newZap(w zapcore.WriteSyncer) *zap.Logger {
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), w, zap.InfoLevel))
}

// loggers set each client up as docs/writer.md says.
var loggers = map[string]func(*slabwriter.Writer) func(source, number int){
	"zap": func(w *slabwriter.Writer) func(int, int) {
		logger := newZap(w)
		return func(source, number int) {
			logger.Info("event", zap.Int("source", source), zap.Int("number", number), zap.String("padding", padding))
		}
	},
	"zerolog": func(w *slabwriter.Writer) func(int, int) {
		logger := zerolog.New(w)
		return func(source, number int) {
			logger.Info().Int("source", source).Int("number", number).Str("padding", padding).Msg("event")
		}
	},
	"slog": func(w *slabwriter.Writer) func(int, int) {
		logger := slog.New(slog.NewJSONHandler(w, nil))
		return func(source, number int) {
			logger.Info("event", "source", source, "number", number, "padding", padding)
		}
	},
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// logFromMany logs through a new Writer, and closes it.
func logFromMany(t *testing.T, logger string, dst io.Writer, cfg slabwriter.Config, sources, each int) {
	cfg.StallTimeout = -1 // a busy machine's disk may be slow
	w, err := slabwriter.NewWriter(dst, cfg)
	must(t, err)
	log := loggers[logger](w)
	var wg sync.WaitGroup
	for source := range sources {
		wg.Go(func() {
			for number := range each {
				log(source, number)
			}
		})
	}
	wg.Wait()
	must(t, w.Close())
}

// readEvents fails the test unless every line of the file is a whole event.
func readEvents(t *testing.T, path string) (events []event) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	for line := range bytes.Lines(data) {
		var e event
		if err := json.Unmarshal(line, &e); err != nil || e.Padding != padding || line[len(line)-1] != '\n' {
			t.Fatalf("%s: line %d is not whole: %q", path, len(events)+1, line)
		}
		events = append(events, e)
	}
	return events
}

func wantAllInOrder(t *testing.T, events []event, total int) {
	t.Helper()
	next := map[int]int{}
	for _, e := range events {
		if e.Number != next[e.Source] {
			t.Fatalf("source %d: got event %d, want %d", e.Source, e.Number, next[e.Source])
		}
		next[e.Source]++
	}
	if len(events) != total {
		t.Fatalf("got %d events, want %d", len(events), total)
	}
}

func TestLoggersToAFile(t *testing.T) {
	for name := range loggers {
		t.Run(name, func(t *testing.T) {
			file, err := os.Create(filepath.Join(t.TempDir(), "log"))
			must(t, err)
			defer file.Close()
			logFromMany(t, name, file, slabwriter.Config{}, 10, 1000)
			wantAllInOrder(t, readEvents(t, file.Name()), 10*1000)
		})
	}
}

// lumberjack refuses a call above its MaxSize, and the least of those is 1 MiB.
func TestLumberjackRotatesBetweenLines(t *testing.T) {
	for name, cfg := range map[string]slabwriter.Config{
		"defaults":    {},
		"large slabs": {SlabSize: 4 << 20, MaxWrite: 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			rotator := &lumberjack.Logger{Filename: filepath.Join(dir, "log.json"), MaxSize: 1}
			defer rotator.Close()
			// lumberjack names a backup by the millisecond, and overwrites a namesake.
			logFromMany(t, "zerolog", slowWriter{rotator, time.Millisecond}, cfg, 4, 5000)
			wantAllInOrder(t, readRotated(t, dir, 4), 4*5000)
		})
	}
}

func TestConsoleWriterGetsOneRecordPerCall(t *testing.T) {
	var out bytes.Buffer
	logFromMany(t, "zerolog", zerolog.ConsoleWriter{Out: &out, NoColor: true}, slabwriter.Config{MaxWrite: 1}, 4, 100)
	if got := strings.Count(out.String(), "INF event"); got != 4*100 {
		t.Errorf("got %d lines, want %d", got, 4*100)
	}
}
