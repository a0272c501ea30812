package writer_test

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/DeRuina/timberjack"

	"github.com/percore/percore/slabwriter"
)

// openTimberjack returns a Writer to files of 1 MiB, the least that timberjack
// allows. It refuses a call above that.
func openTimberjack(t *testing.T, dir string, cfg slabwriter.Config) *slabwriter.Writer {
	cfg.StallTimeout = -1 // a busy machine's disk may be slow
	w, err := slabwriter.Open(func(context.Context) (io.WriteCloser, error) {
		rotator := &timberjack.Logger{Filename: filepath.Join(dir, "log.json"), MaxSize: 1}
		// timberjack names a backup by the millisecond.
		return struct {
			io.Writer
			io.Closer
		}{slowWriter{rotator, time.Millisecond}, rotator}, nil
	}, cfg)
	must(t, err)
	return w
}

// readRotated returns the events of all the files in dir, by age.
func readRotated(t *testing.T, dir string, leastFiles int) (events []event) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*")) // the current file is last
	must(t, err)
	if len(paths) < leastFiles {
		t.Errorf("got %d files, want at least %d", len(paths), leastFiles)
	}
	for _, path := range paths {
		events = append(events, readEvents(t, path)...)
	}
	return events
}

func TestTimberjackRotatesBetweenLines(t *testing.T) {
	for name, cfg := range map[string]slabwriter.Config{
		"defaults":                {},
		"calls above its MaxSize": {SlabSize: 4 << 20, FlushInterval: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			w := openTimberjack(t, dir, cfg)
			log := loggers["zerolog"](w)
			for number := range 20_000 {
				log(0, number)
			}
			must(t, w.Shutdown(t.Context()))
			wantAllInOrder(t, readRotated(t, dir, 4), 20_000)
		})
	}
}

func TestRecordAboveTimberjacksLimitFailsAlone(t *testing.T) {
	dir := t.TempDir()
	w := openTimberjack(t, dir, slabwriter.Config{MaxBytes: 16 << 20})
	log := loggers["zerolog"](w)
	for number := range 10_000 {
		if number%4000 == 2000 {
			_, err := w.Write(bytes.Repeat([]byte("x"), 1<<20+1))
			must(t, err)
		}
		log(0, number)
	}
	if err := w.Shutdown(t.Context()); err == nil || !strings.Contains(err.Error(), "exceeds maximum file size") {
		t.Errorf("got error %v, want timberjack's", err)
	}
	if s := w.Stats(); s.Failed != 2 {
		t.Errorf("got %+v, want 2 failed", s)
	}
	wantAllInOrder(t, readRotated(t, dir, 2), 10_000)
}
