// Package lease has cases for pool.Bounded.
package lease

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/percore/percore/pool"
)

type lease = pool.Lease[*bytes.Buffer]

var bounded *pool.Bounded[*bytes.Buffer]

func leakOnOnePath(ctx context.Context, w io.Writer) error {
	l, err := bounded.Get(ctx) // want `^the Lease taken at line 19 gets no Release or Discard on the path that returns at line 24$`
	if err != nil {
		return err
	}
	if _, err := l.Value().WriteTo(w); err != nil {
		return err
	}
	l.Release()
	return nil
}

func neverEnded(ctx context.Context) {
	if l, err := bounded.TryGet(ctx); err == nil { // want `gets no Release or Discard`
		l.Value().Reset()
	}
}

func thrownAway(ctx context.Context) error {
	_, err := bounded.Get(ctx) // want `gets no Release or Discard`
	return err
}

func onlyValueReturned(ctx context.Context) *bytes.Buffer {
	l, _ := bounded.Get(ctx) // want `gets no Release or Discard`
	return l.Value()
}

func leakInEndlessLoop(ctx context.Context) {
	for {
		l, err := bounded.Get(ctx) // want `gets no Release or Discard`
		if err != nil {
			return
		}
		if l.Value().Len() == 0 {
			continue
		}
		l.Release()
	}
}

func acquire(ctx context.Context) (lease, error) {
	l, err := bounded.Get(ctx)
	if err != nil {
		return lease{}, fmt.Errorf("acquire: %w", err)
	}
	return l, nil
}

func leakThroughWrapper(ctx context.Context) {
	l, _ := acquire(ctx) // want `gets no Release or Discard`
	l.Value().Reset()
}

func valueAfterRelease(ctx context.Context) {
	l, _ := bounded.Get(ctx)
	buf := l.Value()
	l.Release()
	buf.Reset() // want `^the value of l is used after the Release at line \d+$`
}

func valueOfEndedLease(l lease) {
	l.Discard()
	l.Value() // want `^l is used after the Discard`
}

func viewReturned(ctx context.Context) ([]byte, error) {
	l, err := bounded.Get(ctx)
	if err != nil {
		return nil, err
	}
	defer l.Release()
	return l.Value().Bytes(), nil // want `the value of l is returned`
}

func endedLeaseReturned(ctx context.Context) (lease, error) {
	l, err := bounded.Get(ctx)
	defer l.Release()
	return l, err // want `^l is returned`
}

func valueInGoroutine(l lease, w io.Writer) {
	defer l.Release()
	go l.Value().WriteTo(w) // want `the value of l is handed to a goroutine`
}

func leaseInGoroutine(l lease) {
	defer l.Release()
	go func() { l.Value().Reset() }() // want `handed to a goroutine`
}

// The rest is correct.

func discardOnError(ctx context.Context, w io.Writer) error {
	l, err := bounded.Get(ctx)
	if err != nil {
		return err
	}
	defer l.Release()
	buf := l.Value()
	if _, err := buf.WriteTo(w); err != nil {
		l.Discard()
		buf.Reset() // nobody else gets a discarded object
		return err
	}
	l.Release()
	return nil
}

func endedInLiteral(ctx context.Context, work func() error) (err error) {
	l, err := bounded.Get(ctx)
	if err != nil {
		return
	}
	defer func() {
		if err != nil {
			l.Discard()
		} else {
			l.Release()
		}
	}()
	return work()
}

func eitherSideEnds(ctx context.Context) {
	l, _ := bounded.Get(ctx)
	defer l.Release()
	go func() {
		<-ctx.Done()
		l.Discard()
	}()
}

func sortsErrors(ctx context.Context, temporary func(error) bool) error {
	l, err := bounded.TryGet(ctx)
	if errors.Is(err, pool.ErrExhausted) {
		l, err = bounded.Get(ctx)
	}
	switch {
	case err == pool.ErrClosed:
		return nil
	case temporary(err):
		return nil
	case err != nil:
		return err
	}
	l.Release()
	return nil
}

func retries(ctx context.Context) (err error) {
	var l lease
	for range 3 {
		if l, err = bounded.TryGet(ctx); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	l.Release()
	return nil
}

func deferredInLoop(ctx context.Context, n int) {
	for range n {
		a, _ := bounded.Get(ctx)
		defer a.Release()
		b, _ := bounded.Get(ctx)
		defer func() { b.Release() }()
	}
}

func heldTogether(ctx context.Context, n int) {
	var all []lease
	byIndex := make([]lease, n)
	for i := range n {
		l, _ := bounded.Get(ctx)
		all = append(all, l)
		byIndex[i], _ = bounded.Get(ctx)
	}
	for i, l := range all {
		l.Release()
		byIndex[i].Release()
	}
}

type session struct{ l lease }

func handedOn(ctx context.Context, how int, s *session, out chan lease, later func(func())) any {
	l, _ := bounded.Get(ctx)
	switch how {
	case 0:
		return l
	case 1:
		return &session{l}
	case 2:
		return l.Release
	case 3:
		s.l = l
	case 4:
		later(l.Release)
	case 5:
		go l.Release()
	case 6:
		end := l.Release
		defer end()
	case 7:
		panic("impossible")
	default:
		select {
		case out <- l:
		case <-ctx.Done():
			l.Release()
		}
	}
	return nil
}

func plainValue(ctx context.Context, ids *pool.Bounded[int]) int {
	l, _ := ids.Get(ctx)
	defer l.Release()
	return l.Value()
}
