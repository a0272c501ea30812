package experiments

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/slabwriter"
)

const (
	journalUnbuffered = "unbuffered"
	journalOnTmpfs    = "journal-on-tmpfs"
	journalOnDisk     = "journal-on-disk"

	journalTmpfs = "/dev/shm"
)

// journalIsSupported says whether slabwriter has a journal on this system.
var journalIsSupported = slices.Contains([]string{"linux", "darwin", "dragonfly", "freebsd", "netbsd", "openbsd"}, runtime.GOOS)

// Journal measures what slabwriter's journal costs, and what it saves.
func Journal() measure.Experiment {
	return measure.Experiment{
		Name:  "journal",
		Title: "slabwriter's journal: its speed, its recovery, and what each writer loses to SIGKILL",
		About: "A round makes a new writer and a new journal, so it includes touching their memory for the first " +
			"time. The disk is that of TMPDIR, and tmpfs is " + journalTmpfs + ", if the system has it. To a file, " +
			"slabwriter uses OpenFile, with which a journal delivers exactly once. The clock stops when every " +
			"record is in the file, and does not cover an fsync. Unbuffered writes, the usual way to survive a " +
			"crash, do a tenth of the records.",
		Workloads: []measure.Workload{journalSpeed(), journalLatency(), journalRecovery(), journalKills()},
		Claims:    journalClaims(),
	}
}

func journalClaims() []measure.Claim {
	var claims []measure.Claim
	for _, place := range journalPlaces() {
		claims = append(claims,
			speedGoal("file", 1, place.name, journalUnbuffered, 6),
			speedGoal("file", 10, place.name, journalUnbuffered, 8),
			speedGoal("file", 10, place.name, writersZap, 1),
			speedGoal("file", 10, place.name, writersOrdered, 0.6))
	}
	return append(claims, journalRecoveryIsLinear())
}

// A journalPlace is a kind of file system for a journal.
type journalPlace struct {
	name   string
	parent string // of the journal's directory; empty for the round's own
}

// journalPlaces returns those that this system has, the recommended one first.
func journalPlaces() []journalPlace {
	disk := journalPlace{name: journalOnDisk}
	if info, err := os.Stat(journalTmpfs); err != nil || !info.IsDir() {
		return []journalPlace{disk}
	}
	return []journalPlace{{journalOnTmpfs, journalTmpfs}, disk}
}

// contender plays round with the path of a journal that does not exist yet.
func (p journalPlace) contender(round func(r *measure.Round, journal string)) measure.Contender {
	return measure.Contender{Name: p.name, Ours: true, Run: func(r *measure.Round) {
		if p.parent == "" {
			round(r, filepath.Join(r.Dir(), "journal"))
		} else if dir, err := os.MkdirTemp(p.parent, "percore-lab-"); r.Check(err) {
			round(r, filepath.Join(dir, "journal"))
			r.Check(os.RemoveAll(dir))
		}
	}}
}

// journalContenders returns slabwriter without a journal, and with one in each place.
func journalContenders(round func(r *measure.Round, journal string)) []measure.Contender {
	all := []measure.Contender{{Name: writersOrdered, Ours: true, Run: func(r *measure.Round) { round(r, "") }}}
	for _, place := range journalPlaces() {
		all = append(all, place.contender(round))
	}
	return all
}

func journalSpeed() measure.Workload {
	return measure.Workload{
		Name: "file", About: "Write a 200-byte record, to a file (300,000 a round by default)",
		Goroutines: []int{1, 10}, Ops: writersFileRecords, OpsIsDefault: true,
		Contenders: append([]measure.Contender{
			{Name: journalUnbuffered, Run: journalWriteUnbuffered},
			writersZapEntry().contender(writersToFile(slabsWriteReady)),
		}, journalContenders(journalToFile)...),
	}
}

func journalWriteUnbuffered(r *measure.Round) {
	r.N = max(r.N/10, r.Goroutines)
	path := journalLogPath(r.Dir())
	if file, err := os.Create(path); r.Check(err) {
		writersTime(r, file, slabsWriteReady)
		journalCheckLog(r, path)
	}
}

func journalToFile(r *measure.Round, journal string) {
	path := journalLogPath(r.Dir())
	w, err := slabwriter.OpenFile(path, slabwriter.Config{Journal: journal})
	if !r.Check(err) {
		return
	}
	r.ParallelThen(func(_, n int) { r.Check(slabsWriteReady(w, n)) }, func() { r.Check(w.Flush()) })
	journalCheckLog(r, path)
	// Close syncs the file, which takes no time once that is empty.
	r.Check(errors.Join(os.Truncate(path, 0), w.Close()))
}

func journalLogPath(dir string) string { return filepath.Join(dir, "records") }

func journalCheckLog(r *measure.Round, path string) {
	if info, err := os.Stat(path); r.Check(err) {
		writersCheckDelivery(r, info.Size(), false)
	}
}
