package experiments

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percore/percore/lab/measure"
)

const (
	writersWarmUpRecords = 20_000  // just under the 4 MiB that a writer may queue
	writersWarmUpSlack   = 1 << 20 // what a writer may keep until more arrives
	writersWarmUpHold    = 4 * time.Millisecond
)

// A writersWarmUp is a destination that makes a new writer fill its queue once,
// and swallows those bytes. A round is so short that it would otherwise measure
// the page faults of whichever writer takes its memory as needed.
type writersWarmUp struct {
	dst  io.Writer
	left atomic.Int64 // bytes still to swallow
}

func newWritersWarmUp(dst io.Writer) *writersWarmUp {
	d := &writersWarmUp{dst: dst}
	d.left.Store(writersWarmUpRecords * slabsRecordSize)
	return d
}

func (d *writersWarmUp) Write(p []byte) (int, error) {
	left := d.left.Load()
	if left == 0 {
		return d.dst.Write(p)
	}
	if left == writersWarmUpRecords*slabsRecordSize {
		time.Sleep(writersWarmUpHold)
	}
	swallowed := int(min(left, int64(len(p))))
	d.left.Add(int64(-swallowed))
	if swallowed == len(p) {
		return swallowed, nil
	}
	n, err := d.dst.Write(p[swallowed:])
	return swallowed + n, err
}

func (d *writersWarmUp) run(r *measure.Round, w io.Writer) {
	const goroutines = 4
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() { r.Check(slabsWriteReady(w, writersWarmUpRecords/goroutines)) })
	}
	wg.Wait()
	for limit := time.Now().Add(time.Second); d.left.Load() > writersWarmUpSlack && time.Now().Before(limit); {
		time.Sleep(100 * time.Microsecond)
	}
	runtime.GC()
}
