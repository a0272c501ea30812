package slabwriter_test

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestOpenRefusesBadArguments(t *testing.T) {
	if w, err := slabwriter.Open(nil, slabwriter.Config{}); w != nil || err == nil || !strings.Contains(err.Error(), "open") {
		t.Errorf("nil open: got error %v", err)
	}
	r := &remote{t: t}
	if w, err := slabwriter.Open(r.open, slabwriter.Config{MaxBytes: -1}); w != nil || err == nil || len(r.opens()) > 0 {
		t.Errorf("bad Config: got error %v after %d opens", err, len(r.opens()))
	}
}

func TestOpenDoesNotWaitForItsDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var given context.Context
		r := &remote{t: t, onOpen: func(ctx context.Context, _ int) error { given = ctx; time.Sleep(3 * time.Second); return nil }}
		var w *slabwriter.Writer
		wantTakes(t, 0, func() {
			w = own(t, r.open, slabwriter.Config{})
			writeRecords(t, w, 0, 100)
		})
		wantTakes(t, 3*time.Second, func() { wantErr(t, w.Flush(), nil) })
		wantErr(t, given.Err(), context.Canceled) // it covers that call only
		advance(time.Hour)
		writeRecords(t, w, 100, 200)
		wantErr(t, w.Close(), nil)
		r.want(records(0, 200))
		wantEqual(t, "opens", len(r.opens()), 1)
	})
}

func TestOwnedDestinationIsClosed(t *testing.T) {
	errClose := errors.New("close failed")
	for name, end := range map[string]func(*slabwriter.Writer) error{
		"Close":          (*slabwriter.Writer).Close,
		"Shutdown":       func(w *slabwriter.Writer) error { return w.Shutdown(context.Background()) },
		"SetDestination": func(w *slabwriter.Writer) error { return w.SetDestination(io.Discard) },
	} {
		for _, closeErr := range []error{nil, errClose} {
			for count, calls := range []string{"Flush Sync Close", "Write Flush Sync Close"} {
				synctest.Test(t, func(t *testing.T) {
					r := &remote{t: t, onClose: func() error { return closeErr }}
					w := own(t, r.open, slabwriter.Config{})
					writeRecords(t, w, 0, count)
					wantErr(t, end(w), closeErr)
					wantEqual(t, "calls by "+name, r.sinks()[0].methods(), calls)
					wantErr(t, w.Close(), nil)
					r.wantAllClosed()
				})
			}
		}
	}
}

func TestWriterOwnsNothingAfterSetDestination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t}
		w := own(t, r.open, slabwriter.Config{})
		next, _ := broken(t)
		wantErr(t, w.SetDestination(connection{sink: next}), nil)
		wantErr(t, w.Reopen(), errors.ErrUnsupported)
		write(t, w, record(0))
		wantTakes(t, time.Second, func() { wantErr(t, w.Flush(), errDisk) }) // NewWriter's RetryFor
		wantCounts(t, w, 0, 0, 1)
		wantErr(t, w.Close(), nil)
		wantEqual(t, "the new one was closed", strings.Contains(next.methods(), "Close"), false)
		wantEqual(t, "opens", len(r.opens()), 1)
	})
}

func TestOpenIsLimitedByStallTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onOpen: func(ctx context.Context, n int) error {
			if n == 0 {
				wantTakes(t, 2*time.Second, func() { <-ctx.Done() })
			}
			return ctx.Err()
		}}
		var hooks observer
		w := own(t, r.open, hooks.watch(slabwriter.Config{StallTimeout: 2 * time.Second}))
		writeRecords(t, w, 0, 3)
		advance(3 * time.Second)
		r.want(records(0, 3))
		hooks.wantOneOutage(t, context.DeadlineExceeded, 1)
	})
}

func TestDestinationThatOpensTooLateIsClosed(t *testing.T) {
	for _, queued := range []int{0, 3} {
		synctest.Test(t, func(t *testing.T) {
			r := &remote{t: t, onOpen: func(_ context.Context, n int) error {
				if n == 0 {
					time.Sleep(time.Minute)
				}
				return nil
			}}
			w := own(t, r.open, slabwriter.Config{})
			writeRecords(t, w, 0, queued)
			advance(59 * time.Second)
			wantEqual(t, "opens while the first runs", len(r.opens()), 1)
			advance(3 * time.Second)
			writeRecords(t, w, queued, 5)
			wantErr(t, w.Close(), nil)
			wantEqual(t, "calls to the late one", r.sinks()[0].methods(), "Close")
			r.sinks()[1].want(records(0, 5))
		})
	}
}

func TestStoppingEndsOpensContext(t *testing.T) {
	for _, stop := range []func(*slabwriter.Writer) error{
		(*slabwriter.Writer).Close,
		func(w *slabwriter.Writer) error { return w.SetDestination(io.Discard) },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &remote{t: t, onOpen: func(ctx context.Context, _ int) error { <-ctx.Done(); return nil }}
			w := own(t, r.open, slabwriter.Config{StallTimeout: -1})
			advance(time.Hour)
			wantTakes(t, 0, func() { wantErr(t, stop(w), nil) })
			synctest.Wait()
			wantEqual(t, "calls to what it returned", r.sinks()[0].methods(), "Close")
		})
	}
}

func TestOddResultOfOpenIsAnOutage(t *testing.T) {
	for name, odd := range map[string]func() (io.WriteCloser, error){
		"nothing":   func() (io.WriteCloser, error) { return nil, nil },
		"panic":     func() (io.WriteCloser, error) { panic("on fire") },
		"Goexit":    func() (io.WriteCloser, error) { runtime.Goexit(); return nil, nil },
		"nil error": func() (io.WriteCloser, error) { return nil, (*net.OpError)(nil) },
		"nil conn":  func() (io.WriteCloser, error) { return (*net.TCPConn)(nil), nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, healsAt := &remote{t: t}, time.Now().Add(100*time.Millisecond)
				var hooks observer
				w := own(t, func(ctx context.Context) (io.WriteCloser, error) {
					if time.Now().Before(healsAt) {
						return odd()
					}
					return r.open(ctx)
				}, hooks.watch(slabwriter.Config{}))
				writeRecords(t, w, 0, 3)
				wantErr(t, w.Close(), nil)
				r.want(records(0, 3))
				errs, _ := hooks.heard()
				wantEqual(t, "errors", len(errs), 1)
				inspect(t, errs[0])
			})
		})
	}
}

func TestCutRecordStartsAgainInTheNextDestination(t *testing.T) {
	for _, size := range []int{recordSize, 5000} { // copied, and borrowed
		synctest.Test(t, func(t *testing.T) {
			r := &remote{t: t, onWrite: func(connection int, p []byte) (int, error) {
				if connection < 2 {
					return 50, errDisk
				}
				return len(p), nil
			}}
			w := own(t, r.open, tenRecords(slabwriter.Config{}))
			cut := sized(0, 0, size)
			write(t, w, cut)
			writeRecords(t, w, 1, 9)
			wantErr(t, w.Close(), nil)
			r.want(slices.Concat(cut[:50], cut[:50], cut, records(1, 9)))
			r.wantAllClosed()
			wantCounts(t, w, 9, 0, 0)
		})
	}
}

func TestHungConnectionIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		peers := make(chan net.Conn, 2)
		var hooks observer
		w := own(t, func(context.Context) (io.WriteCloser, error) {
			ours, theirs := net.Pipe()
			peers <- theirs
			return ours, nil
		}, hooks.watch(slabwriter.Config{}))
		writeRecords(t, w, 0, 5)
		first := <-peers
		_, err := io.ReadFull(first, make([]byte, recordSize+50))
		wantErr(t, err, nil)

		var second net.Conn
		wantTakes(t, 5*time.Second, func() { second = <-peers })
		_, err = first.Read(make([]byte, 1))
		wantErr(t, err, io.EOF)
		closed := start(w.Close)
		got, err := io.ReadAll(second)
		wantErr(t, errors.Join(err, <-closed), nil)
		wantEqual(t, "the second connection's bytes", string(got), string(records(1, 5)))
		wantCounts(t, w, 5, 0, 0)
		hooks.wantOneOutage(t, slabwriter.ErrStalled, 1)
	})
}

// Only a network connection promises that Close may overlap a Write.
func TestOtherHungDestinationIsClosedWhenItsCallReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &remote{t: t, onWrite: func(_ int, p []byte) (int, error) { time.Sleep(time.Hour); return len(p), nil }}
		w := own(t, r.open, slabwriter.Config{})
		write(t, w, record(0))
		advance(time.Minute)
		wantErr(t, w.Close(), slabwriter.ErrStalled)
		advance(time.Hour)
		wantEqual(t, "calls", r.sinks()[0].methods(), "Write Close")
		wantEqual(t, "opens", len(r.opens()), 1)
		wantCounts(t, w, 0, 0, 1)
	})
}
