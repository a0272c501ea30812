package experiments

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/percore/percore/lab/measure"
	"github.com/percore/percore/lab/rivals/slabs"
	"github.com/percore/percore/slabwriter"
)

// Slabs repeats a comparison of ways for goroutines to share a write buffer.
func Slabs() measure.Experiment {
	published := map[string]float64{
		"MutexAtomicCounter": 425, "MutexPlainCounter": 348, "LockFree": 385, "ReserveThenCopy": 428,
		"Spinlock": 340, "TwoShards": 293, "FourShards": 194, "ShardPerProcessor": 175,
	}
	return measure.Experiment{
		Name:  "slabs",
		Title: "Writer designs: mutex, lock-free, spinlock and shards",
		About: "The rivals share one queue of slabs and its I/O goroutine, and differ only in how producers " +
			"divide a slab. The sharded ones and slabwriter-unordered give up order, and the sharded ones have " +
			"half as much memory again. The time includes draining and closing, but not taking the memory.",
		Source: "logf's SlabWriter experiments, M1 Pro, 10 goroutines",
		Workloads: []measure.Workload{{
			Name: "encode", About: "Encode a 200-byte JSON record into a pooled buffer and write it, to a file",
			Goroutines: []int{10}, Contenders: slabsContenders(slabsToFile(slabsEncodeAndWrite), published),
		}, {
			Name: "encode-alone", About: "The same, on one goroutine",
			Goroutines: []int{1}, FixedGoroutines: true,
			Contenders: slabsContenders(slabsToFile(slabsEncodeAndWrite), nil),
		}, {
			Name: "ready", About: "Write a ready-made record, to a file",
			Goroutines: []int{10}, Contenders: slabsContenders(slabsToFile(slabsWriteReady), nil),
		}, {
			Name: "discard", About: "Write a ready-made record, to a destination that costs nothing",
			Goroutines: []int{1, 10}, Contenders: slabsContenders(slabsToNowhere(slabsWriteReady), nil),
		}, {
			Name: "order", About: "Goroutines take turns to write numbered records, which should arrive as one sorted run",
			Goroutines: []int{64}, FixedGoroutines: true, Ops: 6400, Unit: "sorted-runs",
			Contenders: slabsContenders(slabsCountRuns, nil),
		}},
		Claims: slabsClaims(),
	}
}

func slabsClaims() []measure.Claim {
	encode, alone := figuresOf("encode", ""), figuresOf("encode-alone", "")
	ready, discard := figuresOf("ready", ""), figuresOf("discard", "")
	const plain, atomic = "MutexPlainCounter", "MutexAtomicCounter"
	return []measure.Claim{{
		Text: "An atomic counter inside the mutex costs a fifth more, in parallel and beside encoding", Published: "1.22×",
		Of: encode(atomic), Over: encode(plain), Holds: halfTheEffect(1.22),
	}, {
		Text: "That cost does not show on one goroutine", Published: "no cost",
		Of: alone(atomic), Over: alone(plain), Holds: measure.AtMost(1.11),
	}, {
		Text: "That cost does not show without the encoding", Published: "no cost",
		Of: ready(atomic), Over: ready(plain), Holds: measure.AtMost(1.11),
	}, {
		Text: "The lock-free design is a tenth slower than the mutex", Published: "1.11×",
		Of: encode("LockFree"), Over: encode(plain), Holds: halfTheEffect(1.11),
	}, {
		Text: "Copying outside the mutex is a fifth slower than copying inside it", Published: "1.23×",
		Of: encode("ReserveThenCopy"), Over: encode(plain), Holds: halfTheEffect(1.23),
	}, {
		Text: "A spinlock is about as fast as the mutex", Published: "0.98×",
		Of: encode("Spinlock"), Over: encode(plain), Holds: measure.Between(0.9, 1.1),
	}, {
		Text: "Sharding removes contention: a shard for each processor is twice as fast", Published: "1.99×",
		Of: encode(plain), Over: encode("ShardPerProcessor"), Holds: halfTheEffect(1.99),
	}, {
		Text: "Only sharding does: with no file in the way, four shards beat the spinlock", Published: "1.75×",
		Of: discard("Spinlock"), Over: discard("FourShards"), Holds: halfTheEffect(1.75),
	}, {
		Text: "Sharding costs order: records arrive in several sorted runs", Published: "loses order",
		Of: figuresOf("order", "")("FourShards"), Holds: measure.AtLeast(2),
	}, {
		Text: "The mutex takes most of the CPU", Published: "85%",
		Of: figuresOf("encode", measure.LockShare)(plain), Holds: measure.AtLeast(50),
	}, {
		Text: "slabwriter keeps order and is faster than the mutex, with no file in the way",
		Of:   discard(plain), Over: discard("slabwriter"), Holds: measure.AtLeast(1),
	}}
}

type (
	// A slabsOpener starts one contender's writer.
	slabsOpener func(io.Writer) (io.WriteCloser, error)
	// A slabsLoop writes n records.
	slabsLoop func(w io.Writer, n int) error
	// A slabsRound measures a writer, to a destination of its choice.
	slabsRound func(*measure.Round, slabsOpener)
)

func slabsContenders(round slabsRound, published map[string]float64) []measure.Contender {
	var all []measure.Contender
	add := func(name string, ours bool, open slabsOpener) {
		all = append(all, measure.Contender{
			Name: name, Ours: ours, Published: published[name],
			Run: func(r *measure.Round) { round(r, open) },
		})
	}
	for _, d := range slabs.Designs {
		add(d.Name, false, func(dst io.Writer) (io.WriteCloser, error) { return d.Open(dst, slabs.Config{}), nil })
	}
	add("slabwriter", true, func(dst io.Writer) (io.WriteCloser, error) {
		return slabwriter.NewWriter(dst, slabwriter.Config{})
	})
	add("slabwriter-unordered", true, func(dst io.Writer) (io.WriteCloser, error) {
		return slabwriter.NewWriter(dst, slabwriter.Config{Unordered: true})
	})
	return all
}

func slabsToNowhere(loop slabsLoop) slabsRound {
	return func(r *measure.Round, open slabsOpener) { slabsTime(r, open, loop, io.Discard) }
}

func slabsToFile(loop slabsLoop) slabsRound {
	return func(r *measure.Round, open slabsOpener) {
		file, err := os.Create(filepath.Join(r.Dir(), "records"))
		if !r.Check(err) {
			return
		}
		slabsTime(r, open, loop, file)
		r.Check(file.Close())
	}
}

// slabsWarmUp records fill slabwriter's default MaxBytes.
const slabsWarmUp = 4 << 20 / slabsRecordSize

// slabsSluggish discards slowly enough that a writer's queue fills.
type slabsSluggish struct{ once sync.Once }

func (s *slabsSluggish) Write(p []byte) (int, error) {
	s.once.Do(func() { time.Sleep(3 * time.Millisecond) })
	return len(p), nil
}

// slabsTime fails the round unless every byte reaches dst.
func slabsTime(r *measure.Round, open slabsOpener, loop slabsLoop, dst io.Writer) {
	meter := &slabsMeter{dst: dst}
	w, err := open(meter)
	if !r.Check(err) {
		return
	}
	if lazy, ok := w.(*slabwriter.Writer); ok { // the rivals take their memory when opened
		meter.dst = new(slabsSluggish)
		r.Check(slabsWriteReady(w, slabsWarmUp))
		r.Check(lazy.Flush())
		*meter = slabsMeter{dst: dst}
	}
	r.ParallelThen(func(_, n int) { r.Check(loop(w, n)) }, func() { r.Check(w.Close()) })
	if want := int64(r.N) * slabsRecordSize; meter.bytes != want {
		r.Check(fmt.Errorf("%d of %d bytes were delivered", meter.bytes, want))
	}
	r.Report("call-B", float64(meter.bytes)/float64(max(meter.calls, 1)))
}

// A slabsMeter counts what passes. It also hides a file's Sync, which
// slabwriter's Close would call and the rivals' would not.
type slabsMeter struct {
	dst          io.Writer
	bytes, calls int64
}

func (m *slabsMeter) Write(p []byte) (int, error) {
	n, err := m.dst.Write(p)
	m.bytes += int64(n)
	m.calls++
	return n, err
}
