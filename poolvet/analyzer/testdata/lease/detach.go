package lease

import (
	"bytes"
	"context"
)

func detachAfterRelease(l lease) *bytes.Buffer {
	l.Release()
	return l.Detach() // want `^l is used after the Release`
}

func valueAfterDetach(l lease) {
	l.Detach()
	l.Value() // want `^l is used after the Detach`
}

func idleDetachedOnOnePath(ctx context.Context, keep bool) *bytes.Buffer {
	l, err := bounded.GetIdle(ctx) // want `gets no Release or Discard on the path that returns at line 26$`
	if err != nil {
		return nil
	}
	if keep {
		return l.Detach()
	}
	return nil
}

// The rest is correct.

func detachedValueIsKept(ctx context.Context) []byte {
	l, err := bounded.GetIdle(ctx)
	if err != nil {
		return nil
	}
	defer l.Release()
	b := l.Value().Bytes()
	l.Detach()
	return b
}
