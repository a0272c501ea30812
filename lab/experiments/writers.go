package experiments

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/slabs"
	"github.com/percore/percore/lab/rivals/writers"
	"github.com/percore/percore/slabwriter"
)

const (
	writersZap       = "zap"
	writersOrdered   = "slabwriter"
	writersUnordered = "slabwriter-unordered"
	writersBare      = "bare 1 MiB writes"
)

// Writers compares slabwriter with the writers that programs use today.
func Writers() measure.Experiment {
	return measure.Experiment{
		Name:  "writers",
		Title: "slabwriter against zap's buffered writer, zerolog's diode and bufio",
		About: "Each writer is on its defaults, or else has slabwriter's sizes. A round starts warm and includes draining and " +
			"closing, and nobody calls fsync. What arrives is counted: the diode overwrites records when it is " +
			"full, so read its speed beside lost-%. mutex-slabs is a tuned slab writer with one mutex, and " +
			"ticket-merge is the other way to keep order with one shared atomic operation.",
		Workloads: []measure.Workload{{
			Name: "discard", About: "Write a 200-byte record, to a destination that costs nothing",
			Goroutines: []int{1, 10, 1000}, Contenders: writersContenders(writersToNowhere),
		}, {
			Name: "file", About: "Write a 200-byte record, to a file", Goroutines: []int{10},
			Contenders: append(writersContenders(writersToFile(slabsWriteReady)),
				measure.Contender{Name: writersBare, Run: writersBareFile}),
		}, {
			Name: "zerolog", About: "Log a 200-byte JSON event with zerolog, to a file",
			Goroutines: []int{10}, Contenders: writersContenders(writersToFile(writersLogJSON)),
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

func writersContenders(round writersRound) []measure.Contender {
	rival := func(name string, open func(io.Writer) io.WriteCloser) measure.Contender {
		return measure.Contender{Name: name, Run: func(r *measure.Round) {
			round(r, func(dst io.Writer) (io.WriteCloser, error) { return open(dst), nil }, false)
		}}
	}
	ours := func(name string, cfg slabwriter.Config) measure.Contender {
		return measure.Contender{Name: name, Ours: true, Run: func(r *measure.Round) {
			round(r, func(dst io.Writer) (io.WriteCloser, error) { return slabwriter.NewWriter(dst, cfg) }, false)
		}}
	}
	return []measure.Contender{
		rival(writersZap, writers.NewZap),
		{Name: "diode", Run: func(r *measure.Round) {
			defer log.SetOutput(log.Writer())
			log.SetOutput(io.Discard) // it logs each collision
			round(r, func(dst io.Writer) (io.WriteCloser, error) { return writers.NewDiode(dst, slabsRecordSize), nil }, true)
		}},
		rival("mutex-bufio", writers.NewBufio),
		rival("mutex-slabs", func(dst io.Writer) io.WriteCloser { return slabs.NewMutex(dst, slabs.Config{}) }),
		rival("ticket-merge", func(dst io.Writer) io.WriteCloser { return writers.NewTicket(dst) }),
		ours(writersOrdered, slabwriter.Config{}),
		ours(writersUnordered, slabwriter.Config{Unordered: true}),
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
	warmUp := newWritersWarmUp(meter)
	w, err := open(warmUp)
	if !r.Check(err) {
		return
	}
	warmUp.run(r, w)
	work(w)
	want := int64(r.N) * slabsRecordSize
	if meter.bytes > want || meter.bytes < want && !lossy {
		r.Check(fmt.Errorf("%d of %d bytes were delivered", meter.bytes, want))
	}
	r.Report("lost-%", 100*float64(want-meter.bytes)/float64(want))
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
