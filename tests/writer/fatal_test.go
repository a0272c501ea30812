package writer_test

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/zap"

	"github.com/percore/percore/slabwriter"
)

const (
	loggerEnv = "WRITER_TEST_LOGGER"
	pathEnv   = "WRITER_TEST_PATH"

	eventsBeforeFatal = 1000
)

// A slowWriter waits before each call. The delay is real, and is a test's input:
// it keeps records queued when a child exits, or two rotations apart.
type slowWriter struct {
	dst   io.Writer
	delay time.Duration
}

func (d slowWriter) Write(p []byte) (int, error) {
	time.Sleep(d.delay)
	return d.dst.Write(p)
}

// fatals log one last event and exit with status 1.
var fatals = map[string]func(w *slabwriter.Writer){
	"zap": func(w *slabwriter.Writer) {
		newZap(w).Fatal("event", zap.Int("number", eventsBeforeFatal), zap.String("padding", padding))
	},
	"zerolog": func(w *slabwriter.Writer) {
		logger := zerolog.New(w)
		logger.Fatal().Int("number", eventsBeforeFatal).Str("padding", padding).Msg("event")
	},
	"slog": func(w *slabwriter.Writer) {
		slog.New(slog.NewJSONHandler(w.Urgent(), nil)).Error("event", "number", eventsBeforeFatal, "padding", padding)
		os.Exit(1)
	},
}

func TestFatalLineSurvives(t *testing.T) {
	if logger := os.Getenv(loggerEnv); logger != "" {
		logAndDie(t, logger, os.Getenv(pathEnv))
		return
	}
	for logger := range fatals {
		t.Run(logger, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "log")
			child := exec.Command(os.Args[0], "-test.run=^TestFatalLineSurvives$")
			child.Env = append(os.Environ(), loggerEnv+"="+logger, pathEnv+"="+path)
			output, err := child.CombinedOutput()
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 || len(output) > 0 {
				t.Fatalf("the child ended with %v and said %q, want a silent exit status 1", err, output)
			}
			wantAllInOrder(t, readEvents(t, path), eventsBeforeFatal+1)
		})
	}
}

func logAndDie(t *testing.T, logger, path string) {
	file, err := os.Create(path)
	must(t, err)
	w, err := slabwriter.NewWriter(slowWriter{file, 20 * time.Millisecond}, slabwriter.Config{MaxWrite: 32 << 10, StallTimeout: time.Minute})
	must(t, err)
	log := loggers[logger](w)
	for number := range eventsBeforeFatal {
		log(0, number)
	}
	fatals[logger](w)
}
