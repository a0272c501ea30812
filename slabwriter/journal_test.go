//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package slabwriter_test

import (
	"bytes"
	"context"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

// These tests take a copy of the journal for a death. Real ones are in tests/journal.

func TestStressJournalKeepsOrderAndEndsEmpty(t *testing.T) {
	const sources, each = 8, 2000
	atEachProcs(t, func(t *testing.T) {
		dst, cfg := &sink{t: t}, slabwriter.Config{Journal: journalPath(t), MaxBytes: 256 << 10}
		w := open(t, dst, cfg)
		wantAllDelivered(t, w, dst, sources, each, func(i int) int { return 20 + i%500 })
		wantRecovered(t, cfg.Journal, nil, nil)
	})
}

// The mapping must outlive every producer, and each record that one was told is
// accepted must be in it.
func TestStressJournalIsGivenUpUnderLoad(t *testing.T) {
	atEachProcs(t, func(t *testing.T) {
		for range 5 {
			dst, _ := hung(t)
			cfg := slabwriter.Config{Journal: journalPath(t), MaxBytes: 1 << 20}
			w := open(t, dst, cfg)
			accepted, wait := flood(t, w, 4)
			eventually(t, "records are queued", func() bool { return w.Stats().Records > 0 })
			giveUp(t, w)
			wait()
			var got bytes.Buffer
			_, err := slabwriter.Recover(cfg.Journal, &got)
			wantErr(t, err, nil)
			counts := wantInOrder(t, parse(t, got.Bytes()))
			for source := range accepted {
				wantEqual(t, "records of a source", int64(counts[source]), accepted[source].Load())
			}
		}
	})
}

func TestHalfCopiedRecordCostsNoOther(t *testing.T) {
	cfg := slabwriter.Config{Journal: journalPath(t), FlushInterval: time.Hour}
	dst, _ := hung(t)
	w := open(t, dst, cfg)
	writeRecords(t, w, 0, 3)
	resume := sync.OnceFunc(w.ReserveFrame(record(3)))
	defer resume()
	writeRecords(t, w, 4, 6)
	wantRecovered(t, ifItDied(t, cfg.Journal), slices.Concat(records(0, 3), records(4, 6)), nil)

	// A Shutdown that gives up may not unmap the file under that producer.
	// It spins meanwhile, so a bubble could not tell that it waits.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	result := make(chan error, 1)
	go func() { result <- w.Shutdown(ended) }()
	eventually(t, "Shutdown is in closeJournal", func() bool {
		var stacks strings.Builder
		wantErr(t, pprof.Lookup("goroutine").WriteTo(&stacks, 2), nil)
		wantEqual(t, "Shutdown has returned", len(result) > 0, false)
		return strings.Contains(stacks.String(), "(*Writer).closeJournal")
	})
	resume()
	wantErr(t, <-result, context.Canceled)
	wantRecovered(t, cfg.Journal, records(0, 6), nil)
}

func TestRecoveredRecordsComeFirstWhateverMaxBytes(t *testing.T) {
	left := contentOf(t, leaveJournal(t, slabwriter.Config{MaxBytes: 1 << 20}, 3000))
	for _, maxBytes := range []int{1000, 100_000, 1 << 20, 2 << 20} {
		dst := &sink{t: t}
		cfg := slabwriter.Config{Journal: journalWith(t, left), MaxBytes: maxBytes}
		w := open(t, dst, cfg)
		writeRecords(t, w, 3000, 3500)
		wantErr(t, w.Flush(), nil)
		dst.want(records(0, 3500))
		wantEqual(t, "Recovered", w.Stats().Recovered, 3000)
		wantCounts(t, w, 3500, 0, 0)
		wantEqual(t, "size of the file", sizeOf(t, cfg.Journal), maxBytes+4096)
	}
}

func TestRecoveredRecordsAreNeverShedOrTooLarge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long, path := sized(0, 0, 2<<20), journalPath(t)
		dst, _ := hung(t)
		w := open(t, dst, slabwriter.Config{Journal: path})
		want := slices.Concat(long, records(1, 50))
		for line := range bytes.Lines(want) {
			write(t, w, line)
		}
		giveUp(t, w)

		dst, release := hung(t)
		w = open(t, dst, slabwriter.Config{Journal: path, MaxBytes: 1000, DropWhenFull: true, MaxWrite: 1})
		write(t, w, record(50)) // there is no room for it
		release()
		wantErr(t, w.Close(), nil)
		dst.want(want)
		wantEqual(t, "calls", len(dst.writes()), 50)
		wantCounts(t, w, 50, 1, 0)
	})
}

func TestNobodyWaitsForRecoveryWhileThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := tenFrames(t, slabwriter.Config{})
		cfg.Journal = leaveJournal(t, cfg, 4)
		dst, release := hung(t)
		var w *slabwriter.Writer
		wantTakes(t, 0, func() {
			w = open(t, dst, cfg)
			writeRecords(t, w, 4, 10)
		})
		blocked := startWrite(w, record(10))
		wantBlocked(t, blocked)
		wantRecovered(t, ifItDied(t, cfg.Journal), records(0, 10), nil)
		release()
		wantErr(t, <-blocked, nil)
		wantErr(t, w.Flush(), nil)
		dst.want(records(0, 11))
	})
}

func TestRecordsAreMarkedAfterEachCallAndItsFlush(t *testing.T) {
	for name, deliver := range map[string]func(string, *sink){
		"Writer":  func(journal string, dst *sink) { open(t, dst, slabwriter.Config{Journal: journal}).Close() },
		"Recover": func(journal string, dst *sink) { _, _ = slabwriter.Recover(journal, dst) },
	} {
		path, dst := leaveJournal(t, tenFrames(t, slabwriter.Config{}), 6), &sink{t: t}
		var atFlush [][]byte
		dst.onFlush = func() error {
			content, err := os.ReadFile(path)
			atFlush = append(atFlush, content)
			return err
		}
		deliver(path, dst)
		wantEqual(t, "first calls of "+name, dst.methods()[:len("Write Flush ")*3-1], "Write Flush Write Flush Write Flush")
		for call, content := range atFlush {
			wantRecovered(t, journalWith(t, content), records(2*call, 6), nil)
		}
		wantRecovered(t, path, nil, nil)
	}
}

func TestShedRecordsAreNotRecovered(t *testing.T) {
	for _, mode := range []slabwriter.Config{{DropWhenFull: true}, {BlockTimeout: time.Second, DropNotice: notice}} {
		synctest.Test(t, func(t *testing.T) {
			cfg := tenFrames(t, mode)
			dst, _ := hung(t)
			w := open(t, dst, cfg)
			writeRecords(t, w, 0, 15)
			synctest.Wait()
			wantEqual(t, "Dropped", w.Stats().Dropped, 5)
			wantRecovered(t, ifItDied(t, cfg.Journal), records(0, 10), nil)
		})
	}
}

func TestFailedRecordsAreNotRecovered(t *testing.T) {
	for name, c := range map[string]struct {
		fail func(*testing.T, slabwriter.Config) *slabwriter.Writer
		want []byte
	}{
		"RetryFor has run out": {func(t *testing.T, cfg slabwriter.Config) *slabwriter.Writer {
			dst, _ := broken(t)
			w := open(t, dst, cfg)
			writeRecords(t, w, 0, 2)
			wantErr(t, w.Flush(), errDisk)
			write(t, w, record(2))
			return w
		}, record(2)},
		"SetDestination abandons a call": {func(t *testing.T, cfg slabwriter.Config) *slabwriter.Writer {
			first, _ := hung(t)
			second, _ := hung(t)
			w := open(t, first, cfg)
			writeRecords(t, w, 0, 5)
			wantErr(t, w.SetDestination(second), slabwriter.ErrStalled)
			return w
		}, records(2, 5)},
		"an outage fails the oldest": {func(t *testing.T, cfg slabwriter.Config) *slabwriter.Writer {
			w := own(t, unreachable(t).open, cfg)
			writeRecords(t, w, 0, 12)
			return w
		}, records(2, 12)},
		"or those behind a call that hangs": {func(t *testing.T, cfg slabwriter.Config) *slabwriter.Writer {
			stuck, _ := hung(t)
			r := &remote{t: t, onWrite: func(connection int, p []byte) (int, error) {
				if connection == 0 {
					return 0, errDisk
				}
				return stuck.Write(p)
			}}
			w := own(t, r.open, cfg)
			writeRecords(t, w, 0, 12)
			return w
		}, slices.Concat(records(0, 2), records(4, 12))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cfg := tenFrames(t, slabwriter.Config{})
				w := c.fail(t, cfg)
				synctest.Wait()
				wantEqual(t, "Failed", w.Stats().Failed, 2)
				wantRecovered(t, ifItDied(t, cfg.Journal), c.want, nil)
			})
		})
	}
}

func TestRecordsThatFailDuringCloseStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := tenFrames(t, slabwriter.Config{RetryFor: -1})
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			if time.Sleep(time.Second); call == 1 {
				return 0, errDisk
			}
			return len(p), nil
		}}
		w := open(t, dst, cfg)
		writeRecords(t, w, 0, 10)
		// These need slabs, and must not get the one that is kept.
		for i := 10; i < 16; i++ {
			startWrite(w, record(i))
		}
		wantErr(t, w.Close(), errDisk)
		dst.want(slices.Concat(records(0, 2), records(4, 16)))
		wantRecovered(t, cfg.Journal, records(2, 4), nil)
	})
}

func TestCloseInAnOutageLeavesEverything(t *testing.T) {
	inEachOutage(t, func(t *testing.T, r *remote, cause error) {
		cfg := tenFrames(t, slabwriter.Config{})
		w := own(t, r.open, cfg)
		writeRecords(t, w, 0, 10)
		wantErr(t, w.Close(), cause)

		r.heal()
		wantErr(t, own(t, r.open, cfg).Close(), nil)
		r.want(records(0, 10))
		wantRecovered(t, cfg.Journal, nil, nil)
	})
}

func TestAbandonedCallOutlivesTheJournal(t *testing.T) {
	for name, stop := range map[string]func(*slabwriter.Writer) error{
		"Close": (*slabwriter.Writer).Close,
		"Shutdown": func(w *slabwriter.Writer) error {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			return w.Shutdown(ctx)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			cfg := tenFrames(t, slabwriter.Config{})
			abandoned, release := hung(t)
			w := open(t, abandoned, cfg)
			writeRecords(t, w, 0, 4)
			if stop(w) == nil {
				t.Fatalf("%s did not give up", name)
			}

			// The next user overwrites all of the file, and has records of its own.
			dst := &sink{t: t}
			next := open(t, dst, cfg)
			writeRecords(t, next, 4, 100)
			wantErr(t, next.Flush(), nil)
			dst.want(records(0, 100))
			write(t, next, record(100))

			release()
			synctest.Wait()
			abandoned.want(records(0, 2))
			wantRecovered(t, ifItDied(t, cfg.Journal), record(100), nil)
		})
	}
}

func TestWriterStartsOnADamagedJournal(t *testing.T) {
	sound := contentOf(t, leaveJournal(t, tenFrames(t, slabwriter.Config{}), 10))
	spoiled := bytes.Replace(sound, record(3), record(4), 1)
	for _, c := range []struct{ content, want []byte }{
		{spoiled, slices.Concat(records(0, 3), records(4, 10))},
		{sound[:bytes.Index(sound, record(7))+100], records(0, 7)},
		{sound[:1000], nil},
	} {
		wantRecovered(t, journalWith(t, c.content), c.want, slabwriter.ErrJournalDamaged)
		synctest.Test(t, func(t *testing.T) {
			var hooks observer
			cfg := hooks.watch(slabwriter.Config{Journal: journalWith(t, c.content), MaxBytes: 8000})
			stuck, _ := hung(t)
			w := open(t, stuck, cfg)
			write(t, w, record(10))
			synctest.Wait()

			// The next user finds it sound.
			dst := &sink{t: t}
			cfg.Journal = ifItDied(t, cfg.Journal)
			wantErr(t, open(t, dst, cfg).Close(), nil)
			dst.want(slices.Concat(c.want, record(10)))
			hooks.wantOneOutage(t, slabwriter.ErrJournalDamaged, 0)
		})
	}
}
