package slablog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slablog"
	"github.com/percore/percore/slabwriter"
)

// Every record arrives whole, in its goroutine's order, with its own logger's attributes.
func TestStressLoggers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	const goroutines, records = 32, 500
	var out bytes.Buffer
	w := newWriter(t, &out, slabwriter.Config{MaxBytes: 16 << 10})
	shared := slog.New(slablog.NewJSONHandler(w, timeless())).With("app", "test").WithGroup("g")
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			own := shared.With("goroutine", g)
			for seq := range records {
				level := slog.LevelInfo
				if seq%100 == 0 {
					level = slog.LevelError
				}
				own.With("seq", seq).Log(context.Background(), level, "hi", "check", g*records+seq)
			}
		})
	}
	wg.Wait()
	must(t, w.Close())

	var next [goroutines]int
	for line := range bytes.Lines(out.Bytes()) {
		var r struct {
			App string
			G   struct{ Goroutine, Seq, Check int }
		}
		must(t, json.Unmarshal(line, &r))
		if g := r.G.Goroutine; r.App != "test" || r.G.Seq != next[g] || r.G.Check != g*records+next[g] {
			t.Fatalf("want seq %d, got %s", next[g], line)
		}
		next[r.G.Goroutine]++
	}
	for g, n := range next {
		if n != records {
			t.Errorf("goroutine %d: %d of %d records", g, n, records)
		}
	}
}

// All handlers share the encoders, with their time caches, and the call sites.
// So programs with different formats and options run side by side, and each
// must still write what slog does.
func TestStressPrograms(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	var wg sync.WaitGroup
	for g := range uint64(16) {
		wg.Go(func() {
			t.Run(fmt.Sprint(g), func(t *testing.T) {
				for seed := range uint64(10) {
					comparePrograms(t, script{seed: 1000 + 10*g + seed, text: "é\n"})
				}
			})
		})
	}
	wg.Wait()
}

// Siblings derive from one parent at once, and are interrupted in mid-record.
// Each line must have its own goroutine's number in every place.
func TestStressSiblings(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	yield := slog.Any("yield", valuer(func() slog.Value {
		runtime.Gosched()
		return slog.BoolValue(true)
	}))
	opts := &slablog.Options{ContextAttrs: func(ctx context.Context, attrs []slog.Attr) []slog.Attr {
		return append(attrs, yield, slog.Any("trace", ctx.Value(traceKey{})))
	}}
	opts.AddSource = true
	eachFormat(t, func(t *testing.T, f format) {
		logAll := func(t *testing.T, start func(func())) []string {
			return slices.Sorted(strings.Lines(output(t, func(w *slabwriter.Writer) {
				parent := slablog.NewLogger(f.ours(w, opts)).With(slog.Int("a", 1)).WithGroup("f").WithGroup("g").WithGroup("h")
				for g := range 32 {
					ctx := context.WithValue(context.Background(), traceKey{}, g)
					due := time.Unix(int64(g%2), 0).In(time.FixedZone("", 60*g))
					start(func() {
						for seq := range 50 {
							parent.WithGroup(fmt.Sprint("group", g)).With(yield, slog.Int("own", g)).
								Info(ctx, "m", slog.Time("due", due), yield, slog.Any("list", []int{g, seq}))
						}
					})
				}
				synctest.Wait() // no Write waits, so this is until all have finished
			})))
		}
		synctest.Test(t, func(t *testing.T) { // so that both runs read the same time
			want := logAll(t, func(log func()) { log() })
			got := logAll(t, func(log func()) { go log() })
			sameLines(t, "output", strings.Join(got, ""), strings.Join(want, ""))
		})
	})
}
