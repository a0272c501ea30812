package lease

import (
	"context"
	"io"
)

func batchLeaksOnOnePath(ctx context.Context, w io.Writer, n int) error {
	batch := make([]lease, n)
	if err := bounded.GetMany(ctx, batch); err != nil { // want `^the Leases taken at line 10 get no Release or Discard on the path that returns at line 15$`
		return err
	}
	for _, l := range batch {
		if _, err := l.Value().WriteTo(w); err != nil {
			return err
		}
	}
	for _, l := range batch {
		l.Release()
	}
	return nil
}

func batchOverwritten(ctx context.Context) {
	var batch [2]lease
	for {
		bounded.GetMany(ctx, batch[:]) // want `get no Release or Discard before it is lost`
		batch[0].Value().Reset()
	}
}

func elementAfterRelease(ctx context.Context, batch []lease) {
	bounded.GetMany(ctx, batch)
	buf := batch[0].Value()
	batch[0].Release()
	buf.Reset() // want `^the value of batch\[0\] is used after the Release`
}

// The rest is correct.

func releaseAll(batch []lease) {
	for _, l := range batch {
		l.Release()
	}
}

func batchEnded(ctx context.Context, how int, out chan []lease) []lease {
	batch := make([]lease, 2)
	if bounded.GetMany(ctx, batch) != nil {
		return nil
	}
	switch how {
	case 0:
		return batch
	case 1:
		defer releaseAll(batch)
	case 2:
		for i := range len(batch) {
			defer batch[i].Release()
		}
	case 3:
		out <- batch
	default:
		batch[0].Release()
		batch[1].Value().Reset()
		batch[1].Discard()
	}
	return nil
}

func batchDeferredFirst(ctx context.Context) error {
	batch := make([]lease, 2)
	defer func() { releaseAll(batch) }()
	return bounded.GetMany(ctx, batch)
}

func callersBatch(ctx context.Context, batch []lease) error { return bounded.GetMany(ctx, batch) }

func batchRefilled(ctx context.Context) {
	var batch [1]lease
	for bounded.GetMany(ctx, batch[:]) == nil {
		batch[0].Value().Reset()
		batch[0].Release()
	}
}
