package slabwriter_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/percore/percore/slabwriter"
)

func TestDestinationThatBreaksTheRules(t *testing.T) {
	for _, c := range []struct {
		n       int
		err     error
		written uint64
		want    error
	}{
		{0, nil, 0, io.ErrShortWrite},
		{-1, errDisk, 0, errDisk},
		{recordSize + 5, nil, 1, nil},
		{recordSize, errDisk, 1, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := open(t, writerFunc(func([]byte) (int, error) { return c.n, c.err }), slabwriter.Config{})
			write(t, w, record(0))
			wantErr(t, w.Close(), c.want)
			wantCounts(t, w, c.written, 0, 1-c.written)
		})
	}
}

func TestDestinationPanicIsReported(t *testing.T) {
	for _, value := range []any{"on fire", errDisk} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t, onWrite: func(call int, p []byte) (int, error) {
				if call == 2 {
					panic(value)
				}
				return len(p), nil
			}}
			var heard error
			w := open(t, dst, slabwriter.Config{MaxWrite: 1, OnError: func(err error) { heard = err }})
			writeRecords(t, w, 0, 5)
			flushErr := w.Flush()
			for _, err := range []error{flushErr, heard} {
				if err == nil || !strings.Contains(err.Error(), "on fire") {
					t.Fatalf("got error %v, want the panic's value", err)
				}
				if cause, ok := value.(error); ok {
					wantErr(t, err, cause)
				}
			}
			wantErr(t, w.Close(), nil)
			dst.want(slices.Concat(records(0, 2), records(3, 5)))
			wantCounts(t, w, 4, 0, 1)
		})
	}
}

func TestOwnedCallThatPanicsFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onWrite: func(_ int, p []byte) (int, error) {
			if slices.Equal(p, record(2)) {
				panic(errDisk)
			}
			return len(p), nil
		}}
		w := own(t, r.open, slabwriter.Config{MaxWrite: 1, DropNotice: notice})
		writeRecords(t, w, 0, 5)
		wantTakes(t, 0, func() { wantErr(t, w.Close(), errDisk) })
		r.want(slices.Concat(notice(records(0, 2), 1), records(3, 5)))
		wantEqual(t, "connections", len(r.sinks()), 2)
		wantCounts(t, w, 4, 0, 1)
	})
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
