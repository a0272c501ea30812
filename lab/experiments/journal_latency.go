package experiments

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/slabwriter"
)

const journalSyncEvery = 10 * time.Millisecond

func journalLatency() measure.Workload {
	synced := journalPlace{name: "journal-on-synced-disk"}
	return measure.Workload{
		Name: "latency",
		About: "One of 100,000 Writes a second, from when it was due, to a destination that costs nothing; " +
			"the synced journal gets an fsync every 10 ms, in place of the kernel's writeback",
		Goroutines: []int{4}, FixedGoroutines: true, Ops: writersRate / 5, Unit: measure.P999,
		Contenders: append(journalContenders(journalOfferSteadily), synced.contender(journalOfferWhileSyncing)),
	}
}

func journalOfferSteadily(r *measure.Round, journal string) {
	open := writersOurs("", slabwriter.Config{Journal: journal}).open
	writersDeliver(r, open, false, io.Discard, func(w io.WriteCloser) { writersPaceAll(r, w) })
}

// journalOfferWhileSyncing has the journal's pages written to the disk again and
// again. That protects them, so the next store to each one takes a fault.
func journalOfferWhileSyncing(r *measure.Round, journal string) {
	file, err := os.OpenFile(journal, os.O_RDWR|os.O_CREATE, 0o600) // an empty file is a new journal
	if !r.Check(err) {
		return
	}
	done := make(chan struct{})
	var syncer sync.WaitGroup
	syncer.Go(func() {
		for ticks := time.Tick(journalSyncEvery); r.Check(file.Sync()); {
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	})
	journalOfferSteadily(r, journal)
	close(done)
	syncer.Wait()
	r.Check(file.Close())
}
