package migration

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/rs/zerolog/diode"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/percore/percore/slabwriter"
)

func oldZap(file zapcore.WriteSyncer, enc zapcore.Encoder, run func(*zap.Logger)) error {
	w := &zapcore.BufferedWriteSyncer{WS: file}
	run(zap.New(zapcore.NewCore(enc, w, zap.InfoLevel)))
	return w.Stop()
}

func newZap(file io.Writer, enc zapcore.Encoder, run func(*zap.Logger)) error {
	w, err := slabwriter.NewWriter(file, slabwriter.Config{})
	if err != nil {
		return err
	}
	run(zap.New(zapcore.NewCore(enc, w, zap.InfoLevel)))
	return w.Close()
}

func oldZerolog(file io.Writer, run func(zerolog.Logger)) error {
	w := diode.NewWriter(file, 10_000, 10*time.Millisecond, func(missed int) {
		log.Printf("dropped %d records", missed)
	})
	run(zerolog.New(w))
	return w.Close()
}

func newZerolog(file io.WriteCloser, run func(zerolog.Logger)) error {
	w, err := slabwriter.NewWriter(file, slabwriter.Config{
		MaxBytes:     2 << 20, // 10,000 records of 200 bytes
		DropWhenFull: true,
		DropNotice: func(dst []byte, records uint64) []byte {
			return fmt.Appendf(dst, `{"level":"warn","dropped":%d}`+"\n", records)
		},
	})
	if err != nil {
		return err
	}
	run(zerolog.New(w))
	return errors.Join(w.Close(), file.Close())
}

// A file records what a writer does to its destination. Each Write takes delay.
type file struct {
	delay time.Duration

	text          strings.Builder
	syncs, closes int
}

func (f *file) Write(p []byte) (int, error) {
	time.Sleep(f.delay)
	return f.text.Write(p)
}

func (f *file) Sync() error  { f.syncs++; return nil }
func (f *file) Close() error { f.closes++; return nil }

func TestFromZap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		enc := zapcore.NewJSONEncoder(zapcore.EncoderConfig{MessageKey: "msg"})
		run := func(l *zap.Logger) {
			l.Info("hello")
			time.Sleep(100 * time.Second)
		}
		var before, after file
		if err := errors.Join(oldZap(&before, enc, run), newZap(&after, enc, run)); err != nil {
			t.Fatal(err)
		}
		if want := `{"msg":"hello"}` + "\n"; before.text.String() != want || after.text.String() != want {
			t.Errorf("logged %q before and %q after, want %q", &before.text, &after.text, want)
		}
		// zap syncs every 30 s as well as at the end.
		if before.syncs != 4 || after.syncs != 1 {
			t.Errorf("%d syncs before and %d after, want 4 and 1", before.syncs, after.syncs)
		}
	})
}

func TestFromDiode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The bubble's clock stands still while run logs, so both writers overflow.
		const records = 25_000
		run := func(l zerolog.Logger) {
			for i := range records {
				l.Log().Int("n", i).Msg(strings.Repeat("x", 170))
			}
		}
		before, after := file{delay: time.Millisecond}, file{delay: time.Millisecond}
		if err := errors.Join(oldZerolog(&before, run), newZerolog(&after, run)); err != nil {
			t.Fatal(err)
		}
		has := func(f *file, n int) bool { return strings.Contains(f.text.String(), fmt.Sprintf(`{"n":%d,`, n)) }
		if early, last := has(&before, 100), has(&before, records-1); early || !last {
			t.Errorf("diode kept an early record: %t, the last: %t; want the last alone", early, last)
		}
		if early, last := has(&after, 100), has(&after, records-1); !early || last {
			t.Errorf("slabwriter kept an early record: %t, the last: %t; want the early one alone", early, last)
		}
		if !strings.Contains(after.text.String(), `"dropped":`) {
			t.Error("no drop notice")
		}
		if before.closes != 1 || after.closes != 1 {
			t.Errorf("closed %d times before and %d after, want once each", before.closes, after.closes)
		}
	})
}
