package experiments

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/slabwriter"
)

const (
	journalSmallMiB, journalLargeMiB = 4, 256

	journalRecover = "Recover"
)

func journalRecovery() measure.Workload {
	contender := func(name string, ours bool, deliver func(r *measure.Round, cfg slabwriter.Config, records int)) measure.Contender {
		c := journalPlace{name: name}.contender(func(r *measure.Round, journal string) {
			cfg := slabwriter.Config{Journal: journal, MaxBytes: r.Param << 20}
			if records, err := journalLeaveFull(cfg); r.Check(err) {
				r.Time(func() { deliver(r, cfg, records) })
			}
		})
		c.Ours = ours
		return c
	}
	return measure.Workload{
		Name: "recovery",
		About: "Deliver a full journal of 200-byte records, which is in the page cache, to a destination that " +
			"costs nothing; B/op is all the heap that it takes",
		Goroutines: []int{1}, FixedGoroutines: true, Ops: 1, Rounds: measure.MinRounds,
		Sweep: measure.Sweep{Name: "MiB", Values: []int{journalSmallMiB, journalLargeMiB}},
		Contenders: []measure.Contender{
			contender("only read the file", false, journalOnlyRead),
			contender(journalRecover, true, journalCallRecover),
			contender("NewWriter and Close", true, journalRestart),
		},
	}
}

func journalRecoveryIsLinear() measure.Claim {
	of := func(size int) measure.Ref {
		return measure.Ref{Workload: "recovery", Contender: journalRecover, Param: size}
	}
	return measure.Claim{
		Text: "Recovering 64 times the bytes takes at most 128 times as long",
		Of:   of(journalLargeMiB), Over: of(journalSmallMiB), Holds: measure.AtMost(2 * journalLargeMiB / journalSmallMiB),
	}
}

// journalLeaveFull fills a journal behind a destination that hangs, gives up on
// that, and returns how many records are left there.
func journalLeaveFull(cfg slabwriter.Config) (records int, err error) {
	unread, dst := io.Pipe()
	defer unread.Close()
	cfg.DropWhenFull = true
	w, err := slabwriter.NewWriter(dst, cfg)
	if err != nil {
		return 0, err
	}
	err = slabsWriteReady(w, cfg.MaxBytes/slabsRecordSize)
	stats := w.Stats()
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = w.Shutdown(now) // it says that it gave up
	return int(stats.Records - stats.Dropped), err
}

func journalOnlyRead(r *measure.Round, cfg slabwriter.Config, _ int) {
	if file, err := os.Open(cfg.Journal); r.Check(err) {
		_, err = io.Copy(&slabsMeter{dst: io.Discard}, file)
		r.Check(err)
		r.Check(file.Close())
	}
}

func journalCallRecover(r *measure.Round, cfg slabwriter.Config, records int) {
	if delivered, err := slabwriter.Recover(cfg.Journal, io.Discard); r.Check(err) {
		r.Check(journalCheckRecovered(delivered, records))
	}
}

// journalRestart also reports how long the program waits for its Writer.
func journalRestart(r *measure.Round, cfg slabwriter.Config, records int) {
	start := time.Now()
	w, err := slabwriter.NewWriter(io.Discard, cfg)
	if r.Check(err) {
		r.Report("NewWriter-ns", float64(time.Since(start)))
		r.Check(w.Close())
		r.Check(journalCheckRecovered(int(w.Stats().Written), records))
	}
}

func journalCheckRecovered(got, want int) error {
	if got != want {
		return fmt.Errorf("%d of %d records were recovered", got, want)
	}
	return nil
}
