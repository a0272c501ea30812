package slabwriter_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestUrgentWriteDoesNotUseUpTheReportOfALoss(t *testing.T) {
	for _, next := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Flush, (*slabwriter.Writer).Sync, (*slabwriter.Writer).Close,
	} {
		synctest.Test(t, func(t *testing.T) {
			dst, heal := broken(t)
			w := open(t, dst, slabwriter.Config{})
			wantErr(t, <-startWrite(w.Urgent(), record(0)), errDisk)
			heal()
			if err := <-startWrite(w.Urgent(), record(1)); err != nil { // it may report the loss too
				wantErr(t, err, errDisk)
			}
			wantErr(t, next(w), errDisk)
			wantErr(t, next(w), nil)
		})
	}
}

func TestCallInDoubtIsNotRepeated(t *testing.T) {
	tee := func(n int, err error) func(io.Writer) io.Writer {
		return func(kept io.Writer) io.Writer {
			return io.MultiWriter(kept, writerFunc(func([]byte) (int, error) { return n, err }))
		}
	}
	for name, c := range map[string]struct {
		dst   func(kept io.Writer) io.Writer
		cause error
	}{
		"a tee that fails":    {tee(0, errDisk), errDisk},
		"a tee that is cut":   {tee(50, errDisk), errDisk},
		"a tee that is short": {tee(50, nil), io.ErrShortWrite},
		"0 and nil": {func(kept io.Writer) io.Writer {
			return writerFunc(func(p []byte) (int, error) { _, err := kept.Write(p); return 0, err })
		}, io.ErrShortWrite},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				kept := &sink{t: t}
				w := open(t, c.dst(kept), tenRecords(slabwriter.Config{}))
				writeRecords(t, w, 0, 30)
				wantErr(t, w.Close(), c.cause)
				kept.want(records(0, 30))
				wantCounts(t, w, 0, 0, 30)
			})
		})
	}
}

func TestRetryForThatIsSetTrustsTheCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
			return []int{0, 50, len(p)}[call], []error{nil, errDisk, nil}[call]
		}}
		w := open(t, io.MultiWriter(dst), slabwriter.Config{RetryFor: time.Second})
		write(t, w, record(0))
		wantErr(t, w.Close(), nil)
		dst.want(record(0))
	})
}

func TestErrorWithAFullCountReachesOnError(t *testing.T) {
	for _, cause := range []error{errDisk, io.ErrShortWrite} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t, onWrite: func(_ int, p []byte) (int, error) { return len(p), cause }}
			var hooks observer
			w := open(t, dst, hooks.watch(slabwriter.Config{MaxWrite: 1}))
			writeRecords(t, w, 0, 3)
			wantErr(t, w.Close(), nil)
			dst.want(records(0, 3))
			hooks.wantOneOutage(t, cause, 0)
		})
	}
}

func TestFailoverFromOnErrorLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, _ := cutAt(t, 50)
		next, switched := &sink{t: t}, make(chan error)
		var w *slabwriter.Writer
		w = open(t, old, slabwriter.Config{OnError: func(error) {
			time.Sleep(300 * time.Millisecond)
			calls := len(old.writes())
			var err error
			wantTakes(t, 0, func() { err = w.SetDestination(next) })
			wantEqual(t, "further tries", len(old.writes())-calls, 1)
			switched <- err
		}})
		for i := range 1000 {
			write(t, w, record(i))
			time.Sleep(time.Millisecond)
		}
		wantErr(t, <-switched, errDisk)
		wantErr(t, w.Close(), nil)
		next.want(records(0, 1000))
	})
}

func TestSyncErrorOfTheOldDestinationGoesToTheNextSync(t *testing.T) {
	for syncErr, want := range map[error]error{
		errDisk:                              errDisk,
		fmt.Errorf("sync: %w", os.ErrClosed): nil,
		errors.Join(os.ErrClosed, errDisk):   errDisk,
	} {
		for _, next := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Sync, (*slabwriter.Writer).Close} {
			w := open(t, &sink{t: t, onSync: func() error { return syncErr }}, slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, w.SetDestination(io.Discard), nil)
			wantErr(t, w.Flush(), nil)
			wantErr(t, next(w), want)
			wantErr(t, next(w), nil)
		}
	}
}

func TestSwitchToTheSameFailingDestinationKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst, heal := cutAt(t, 250)
		dst.onFlush = func() error { time.Sleep(time.Millisecond); return nil }
		w := open(t, dst, slabwriter.Config{})
		writeRecords(t, w, 0, 5)
		flushed := start(w.Flush)
		first, second := start(func() error { return w.SetDestination(dst) }), start(func() error { return w.SetDestination(dst) })
		wantErr(t, <-first, errDisk)
		wantErr(t, <-second, errDisk)
		heal()
		wantErr(t, <-flushed, nil)
		dst.want(records(0, 5))
		wantCounts(t, w, 5, 0, 0)
	})
}

func TestIdlenessRenewsRetryFor(t *testing.T) {
	for name, c := range map[string]struct {
		idle func(*slabwriter.Writer)
		wait time.Duration
	}{
		"too short":   {func(*slabwriter.Writer) { advance(900 * time.Millisecond) }, 0},
		"long enough": {func(*slabwriter.Writer) { advance(time.Second) }, time.Second},
		"with Syncs that have nothing to deliver": {func(w *slabwriter.Writer) {
			for range 10 {
				advance(200 * time.Millisecond)
				_ = w.Sync()
			}
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dst, _ := broken(t)
				w := open(t, dst, slabwriter.Config{})
				write(t, w, record(0))
				wantErr(t, w.Flush(), errDisk)
				c.idle(w)
				write(t, w, record(1))
				wantTakes(t, c.wait, func() { wantErr(t, w.Flush(), errDisk) })
			})
		})
	}
}

type uncomparableError []string

func (e uncomparableError) Error() string { return strings.Join(e, " ") }

type boxedError struct{ value any }

func (e boxedError) Error() string { return fmt.Sprint(e.value) }

type endlessError struct{}

func (e *endlessError) Error() string { return "endless" }
func (e *endlessError) Unwrap() error { return e }

// inspect does to err what a program might.
func inspect(t *testing.T, err error) {
	t.Helper()
	if err == nil || err.Error() == "" || errors.Is(err, io.EOF) {
		t.Fatalf("got error %v, want a failure", err)
	}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		_ = pathErr.Error()
	}
}

func TestOddFailuresAreReportedAndSurvived(t *testing.T) {
	for name, fail := range map[string]func() error{
		"Goexit":               func() error { runtime.Goexit(); return nil },
		"a nil pointer":        func() error { return (*fs.PathError)(nil) },
		"a wrapped nil":        func() error { return fmt.Errorf("write: %w", (*fs.PathError)(nil)) },
		"a panic with a nil":   func() error { panic((*fs.PathError)(nil)) },
		"uncomparable":         func() error { return uncomparableError{"on", "fire"} },
		"uncomparable inside":  func() error { return boxedError{[]int{1}} },
		"one that wraps self ": func() error { return &endlessError{} },
	} {
		for _, method := range []string{"Write", "Flush", "Sync"} {
			t.Run(name+" in "+method, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					failing := method
					in := func(m string) error {
						if m == failing {
							return fail()
						}
						return nil
					}
					dst := &sink{
						t: t, onFlush: func() error { return in("Flush") }, onSync: func() error { return in("Sync") },
						onWrite: func(_ int, p []byte) (int, error) {
							if err := in("Write"); err != nil {
								return 0, err
							}
							return len(p), nil
						},
					}
					w := open(t, dst, slabwriter.Config{MaxWrite: 1, OnError: func(err error) { inspect(t, err) }})
					for range 2 {
						writeRecords(t, w, 0, 2)
						inspect(t, w.Sync())
					}
					failing = ""
					write(t, w, record(2))
					wantErr(t, w.Close(), nil)
					wantEqual(t, "the last record arrived", bytes.HasSuffix(dst.bytes(), record(2)), true)
				})
			})
		}
	}
}

func TestCallThatExitsIsNotRepeated(t *testing.T) {
	dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
		if call == 1 {
			runtime.Goexit()
		}
		return len(p), nil
	}}
	w := open(t, dst, slabwriter.Config{MaxWrite: 1})
	writeRecords(t, w, 0, 3)
	inspect(t, w.Close())
	dst.want(slices.Concat(record(0), record(2)))
	wantCounts(t, w, 2, 0, 1)
}

// A Flush that has used up StallTimeout on retries has not shown that calls hang.
func TestFailoverAfterAStalledFlushLosesNothing(t *testing.T) {
	for _, pause := range []time.Duration{0, 30 * time.Millisecond, 60 * time.Millisecond, 90 * time.Millisecond, 120 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			old := &sink{t: t, onWrite: func(int, []byte) (int, error) { time.Sleep(50 * time.Millisecond); return 0, errDisk }}
			next := &sink{t: t}
			w := open(t, old, slabwriter.Config{RetryFor: time.Hour})
			writeRecords(t, w, 0, 100)
			wantErr(t, w.Flush(), slabwriter.ErrStalled)
			advance(pause) // to meet the output in a call, and between two
			wantErr(t, w.SetDestination(next), errDisk)
			wantErr(t, w.Close(), nil)
			next.want(records(0, 100))
		})
	}
}

func TestStallsDoNotAddUpOnADestinationThatFailsAndThenHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := &sink{t: t, onWrite: func(call int, _ []byte) (int, error) {
			if call > 0 {
				<-t.Context().Done()
			}
			return 0, errDisk
		}}
		w := open(t, old, slabwriter.Config{})
		write(t, w, record(0))
		wantErr(t, w.Flush(), slabwriter.ErrStalled)
		wantTakes(t, 0, func() { wantErr(t, w.SetDestination(io.Discard), slabwriter.ErrStalled) })
	})
}

// A file reports a failed write-back to one fsync only.
func TestLateSyncErrorOfAnOwnedDestinationGoesToTheNextSync(t *testing.T) {
	for _, call := range []func(*slabwriter.Writer) error{(*slabwriter.Writer).Sync, (*slabwriter.Writer).Reopen} {
		synctest.Test(t, func(t *testing.T) {
			var failed bool
			r := &remote{t: t, onSync: func() error {
				if failed {
					return nil
				}
				failed = true
				time.Sleep(10 * time.Second)
				return errDisk
			}}
			w := own(t, r.open, slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, call(w), slabwriter.ErrStalled)
			advance(time.Minute)
			wantErr(t, w.Sync(), errDisk)
			wantErr(t, w.Sync(), nil)
		})
	}
}
