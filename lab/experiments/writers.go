package experiments

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/percore/percore/internal/spin"
	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/slabs"
	"github.com/percore/percore/lab/rivals/writers"
	"github.com/percore/percore/slabwriter"
)

const (
	writersZap        = "zap"
	writersMutexSlabs = "mutex-slabs"
	writersOrdered    = "slabwriter"
	writersUnordered  = "slabwriter-unordered"
	writersNoBackOff  = "slabwriter-no-back-off"
	writersLargeSlabs = "slabwriter-1MiB-slabs"
	writersBare       = "bare 1 MiB writes"

	// A round has many times the records that any writer can queue, so it shows
	// the rate that a writer sustains as well as what its first records cost.
	writersRecords     = 1_000_000
	writersFileRecords = 300_000
)

// Writers compares slabwriter with the writers that programs use today.
func Writers() measure.Experiment {
	return measure.Experiment{
		Name:  "writers",
		Title: "slabwriter against zap's buffered writer, zerolog's diode and bufio",
		About: "Each writer is on its defaults, or else has slabwriter's sizes. A round gives a new writer a million " +
			"records, or 300,000 to a file, unless -time sets its length. It includes draining and " +
			"closing, and nobody calls fsync. What arrives is counted: the diode overwrites records when it is " +
			"full, so read its speed beside lost-%. mutex-slabs is a tuned slab writer with one mutex, whose memory is " +
			"touched before the clock starts and whose calls grow to 1 MiB, and " +
			"ticket-merge is the other way to keep order with one shared atomic operation. " +
			"slabwriter-no-back-off lacks the pause of a producer that keeps colliding with another.",
		Workloads: []measure.Workload{{
			Name: "discard", About: "Write a 200-byte record, to a destination that costs nothing (a million a round by default)",
			Goroutines: []int{1, 10, 1000}, Ops: writersRecords, OpsIsDefault: true,
			Contenders: writersContenders(writersToNowhere),
		}, {
			Name: "file", About: "Write a 200-byte record, to a file (300,000 a round by default)",
			Goroutines: []int{10}, Ops: writersFileRecords, OpsIsDefault: true,
			Contenders: append(writersContenders(writersToFile(slabsWriteReady)),
				writersOurs(writersLargeSlabs, slabwriter.Config{SlabSize: 1 << 20}).contender(writersToFile(slabsWriteReady)),
				measure.Contender{Name: writersBare, Run: writersBareFile}),
		}, {
			Name: "zerolog", About: "Log a 200-byte JSON event with zerolog, to a file (300,000 a round by default)",
			Goroutines: []int{10}, Ops: writersFileRecords, OpsIsDefault: true,
			Contenders: writersContenders(writersToFile(writersLogJSON)),
		}, {
			Name: "latency", About: "One Write and a reading of the clock, flat out to a destination that costs nothing",
			Goroutines: []int{10}, Ops: writersFileRecords, OpsIsDefault: true, Unit: measure.P99,
			Contenders: writersContenders(writersTimeEachWrite),
		}, writersStalls()},
		Claims: writersClaims(),
	}
}

func writersClaims() []measure.Claim {
	file, stalls := figuresOf("file", ""), figuresOf("stalls", "")
	return []measure.Claim{
		speedGoal("discard", 1, writersOrdered, writersZap, 0.8),
		speedGoal("discard", 10, writersOrdered, writersZap, 2),
		speedGoal("discard", 1000, writersOrdered, writersZap, 3.5),
		speedGoal("discard", 10, writersUnordered, writersZap, 4),
		speedGoal("file", 10, writersOrdered, writersZap, 1.4),
		speedGoal("zerolog", 10, writersOrdered, writersZap, 1.45),
		speedGoal("file", 10, writersOrdered, writersMutexSlabs, 1),
		speedGoal("discard", 10, writersOrdered, writersNoBackOff, 1),
		{
			Text: "To a file, slabwriter takes at most twice the time of the bare system calls",
			Of:   file(writersOrdered), Over: file(writersBare), Holds: measure.AtMost(2),
		}, {
			Text: "A stalling destination reaches zap's p99, and not slabwriter's",
			Of:   stalls(writersZap), Over: stalls(writersOrdered), Holds: measure.AtLeast(10),
		},
	}
}

// A writersRound measures one writer. Only a lossy one may deliver less than it took.
type writersRound func(r *measure.Round, open slabsOpener, lossy bool)

// A writersEntry is one of the writers that are compared.
type writersEntry struct {
	name        string
	open        slabsOpener
	ours, lossy bool
}

func writersRival[W io.WriteCloser](name string, open func(io.Writer) W) writersEntry {
	return writersEntry{name: name, open: func(dst io.Writer) (io.WriteCloser, error) { return open(dst), nil }}
}

func writersOurs(name string, cfg slabwriter.Config) writersEntry {
	return writersEntry{name: name, ours: true, open: func(dst io.Writer) (io.WriteCloser, error) {
		return slabwriter.NewWriter(dst, cfg)
	}}
}

func writersZapEntry() writersEntry { return writersRival(writersZap, writers.NewZap) }

func writersEntries() []writersEntry {
	diode := writersRival("diode", func(dst io.Writer) io.WriteCloser { return writers.NewDiode(dst, slabsRecordSize) })
	diode.lossy = true
	return []writersEntry{
		writersZapEntry(),
		diode,
		writersRival("mutex-bufio", writers.NewBufio),
		writersRival(writersMutexSlabs, func(dst io.Writer) *slabs.Mutex { return slabs.NewMutex(dst, slabs.Config{}) }),
		writersRival("ticket-merge", writers.NewTicket),
		writersOurs(writersOrdered, slabwriter.Config{}),
		writersOurs(writersUnordered, slabwriter.Config{Unordered: true}),
	}
}

func (e writersEntry) contender(round writersRound) measure.Contender {
	return measure.Contender{Name: e.name, Ours: e.ours, Run: func(r *measure.Round) {
		defer log.SetOutput(log.Writer())
		log.SetOutput(io.Discard) // the diode logs each collision
		round(r, e.open, e.lossy)
	}}
}

func writersContenders(round writersRound) []measure.Contender {
	var all []measure.Contender
	for _, e := range writersEntries() {
		all = append(all, e.contender(round))
	}
	return append(all, writersOurs(writersNoBackOff, slabwriter.Config{}).contender(writersWithoutBackOff(round)))
}

func writersWithoutBackOff(round writersRound) writersRound {
	return func(r *measure.Round, open slabsOpener, lossy bool) {
		defer func(usual time.Duration) { spin.BackOff = usual }(spin.BackOff)
		spin.BackOff = 0
		round(r, open, lossy)
	}
}

func writersToNowhere(r *measure.Round, open slabsOpener, lossy bool) {
	writersDeliver(r, open, lossy, io.Discard, func(w io.WriteCloser) { writersTime(r, w, slabsWriteReady) })
}

func writersToFile(loop slabsLoop) writersRound {
	return func(r *measure.Round, open slabsOpener, lossy bool) {
		writersWithFile(r, func(file io.Writer) {
			writersDeliver(r, open, lossy, file, func(w io.WriteCloser) { writersTime(r, w, loop) })
		})
	}
}

func writersWithFile(r *measure.Round, use func(io.Writer)) {
	if file, err := os.Create(filepath.Join(r.Dir(), "records")); r.Check(err) {
		use(file)
		r.Check(file.Close())
	}
}

func writersTime(r *measure.Round, w io.WriteCloser, loop slabsLoop) {
	r.ParallelThen(func(_, n int) { r.Check(loop(w, n)) }, func() { r.Check(w.Close()) })
}

// writersDeliver opens a writer to dst, has work write r.N records and close
// it, and reports the share that did not arrive.
func writersDeliver(r *measure.Round, open slabsOpener, lossy bool, dst io.Writer, work func(io.WriteCloser)) {
	meter := &slabsMeter{dst: dst}
	w, err := open(meter)
	if !r.Check(err) {
		return
	}
	work(w)
	writersCheckDelivery(r, meter.bytes, lossy)
}

func writersCheckDelivery(r *measure.Round, bytes int64, lossy bool) {
	want := int64(r.N) * slabsRecordSize
	if bytes > want || bytes < want && !lossy {
		r.Check(fmt.Errorf("%d of %d bytes were delivered", bytes, want))
	}
	r.Report("lost-%", 100*float64(want-bytes)/float64(want))
}

// writersBareFile writes the same bytes with no writer in between.
func writersBareFile(r *measure.Round) {
	block := make([]byte, 1<<20)
	for at := 0; at < len(block); {
		at += copy(block[at:], slabsEncode(nil, 0))
	}
	writersWithFile(r, func(file io.Writer) {
		r.Time(func() {
			for left := int64(r.N) * slabsRecordSize; left > 0; left -= int64(len(block)) {
				if _, err := file.Write(block[:min(left, int64(len(block)))]); !r.Check(err) {
					return
				}
			}
		})
	})
}

// writersLogJSON logs events of slabsRecordSize bytes.
func writersLogJSON(w io.Writer, n int) error {
	const pathSize = 82
	logger, path := zerolog.New(w), slabsPadding[:pathSize]
	for seq := range n {
		logger.Info().Str("method", "GET").Str("path", path).Int("status", 200+seq%5).
			Int("bytes", 10_000+seq%65536).Bool("cached", true).Msg("the request was served")
	}
	return nil
}
