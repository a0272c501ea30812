package slabwriter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/slabwriter"
)

func TestTrickleIsBatchedUpToFlushInterval(t *testing.T) {
	for setting, interval := range map[time.Duration]time.Duration{0: 10 * time.Millisecond, time.Minute: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			dst := &sink{t: t}
			w := open(t, dst, slabwriter.Config{FlushInterval: setting})
			for batch := range 3 {
				for i := range 10 {
					wantEqual(t, "calls", len(dst.writes()), batch)
					write(t, w, record(10*batch+i))
					advance(interval / 10)
				}
				dst.want(records(0, 10*batch+10))
				advance(time.Duration(batch) * interval)
			}
			wantEqual(t, "calls", dst.methods(), "Write Write Write")
		})
	}
}

func TestFullSlabGoesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dst := &sink{t: t}
		writeRecords(t, open(t, dst, tenRecords(slabwriter.Config{})), 0, 3)
		synctest.Wait()
		dst.want(records(0, 2))
	})
}

func TestIdleWriterWakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		healthy := &sink{t: t}
		dead, _ := broken(t)
		for _, dst := range []*sink{healthy, dead} {
			w := open(t, dst, slabwriter.Config{DropNotice: notice})
			synctest.Wait()
			wantEqual(t, "asleep when new", w.Asleep(), true)
			write(t, w, record(0))
			_, err := w.Urgent().Write(make([]byte, 5<<20))
			wantErr(t, err, slabwriter.ErrTooLarge)
			advance(2 * time.Second)
			wantEqual(t, "asleep after use", w.Asleep(), true)
		}
	})
}
