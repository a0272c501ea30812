package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/percore/percore/slabwriter"
	"github.com/percore/percore/tests/sim/machine"
)

// A writerScenario says what happens for certain. The seed adds any of the others now
// and then, but for faults.
type writerScenario struct {
	unordered, shedding, flushing, closing, switching bool

	faults bool // destinations fail, hang and take parts
	owned  bool // they come from Open

	crowded bool // a slab takes enough records to bring on the back-off
}

var writerScenarios = []scenario{
	{"writer/ordered", writerScenario{}.explore},
	{"writer/unordered", writerScenario{unordered: true}.explore},
	{"writer/crowded", writerScenario{crowded: true}.explore},
	{"writer/shedding", writerScenario{shedding: true}.explore},
	{"writer/flushing", writerScenario{flushing: true}.explore},
	{"writer/closing", writerScenario{closing: true}.explore},
	{"writer/last-notice", writerScenario{shedding: true, flushing: true, closing: true}.explore},
	{"writer/switching", writerScenario{switching: true}.explore},
	{"writer/failing", writerScenario{faults: true, shedding: true, switching: true}.explore},
	{"writer/reopening", writerScenario{faults: true, owned: true, flushing: true}.explore},
}

// A record is one Write, and what became of it.
type record struct {
	text    []byte
	write   interval
	urgent  bool
	refused bool   // with ErrClosed
	arrived moment // when a destination had it whole, and not just in its buffer
	synced  moment // when the destination's Sync covered it; arrived, if there is no Sync
}

type writerTrial struct {
	*trial
	writerScenario
	cfg    slabwriter.Config
	unit   int // of the records' lengths
	writer *slabwriter.Writer

	records      []*record
	destinations []*destination
	flushes      []interval // the calls that have vouched for earlier records
	syncs        []interval // those of them that promise a Sync
	closeBegan   bool
	urgentDrops  uint64 // Urgent writes that have said that their record is dropped
	gaveUp       bool   // some call has returned ErrStalled
	reported     bool   // some call has returned an error of the destination's
	seen         slabwriter.Stats
}

func (s writerScenario) explore(t *trial) {
	for _, feature := range []*bool{&s.shedding, &s.flushing, &s.closing, &s.switching} {
		*feature = *feature || t.oneIn(6)
	}
	s.unordered = s.unordered || s != writerScenario{} && t.oneIn(6)
	w := &writerTrial{trial: t, writerScenario: s}
	w.start()

	actors := []func(){repeatedly(t.between(0, 3), func() { t.pause(3 * time.Microsecond); w.stats() })}
	for range t.between(2, 4) {
		writes := t.between(1, 8)
		if s.crowded {
			writes += 40
		}
		actors = append(actors, repeatedly(writes, w.write))
	}
	if s.flushing {
		actors = append(actors, repeatedly(t.between(1, 3), w.flush), repeatedly(t.between(0, 2), w.flush))
	}
	if s.switching {
		actors = append(actors, repeatedly(t.between(1, 2), w.switchDestination))
	}
	if s.closing {
		actors = append(actors, func() { t.pause(20 * time.Microsecond); w.close() })
	}
	t.together(actors...)
	if !s.closing && !s.faults && t.oneIn(2) {
		t.outlastStalls()
		machine.Sleep(w.cfg.FlushInterval + 10*time.Millisecond) // the output may be asleep over a stalled commit
		check(w.stats().QueuedBytes == 0, "records are still queued after FlushInterval")
	}
	t.together(w.close)
	machine.Sleep(time.Hour) // for calls that were abandoned
	w.verify()
}

func (w *writerTrial) start() {
	t := w.trial
	w.unit = 1
	if t.oneIn(12) {
		w.unit = 1 << 10 // only a large slab has several commit counters
	}
	w.cfg = slabwriter.Config{
		SlabSize: oneOf(t, 32, 64, 128) * w.unit, MaxWrite: oneOf(t, 0, 0, 0, 1, 40*w.unit),
		FlushInterval: oneOf(t, time.Microsecond, time.Minute), StallTimeout: -1, Unordered: w.unordered,
	}
	if w.crowded {
		w.cfg.SlabSize, w.unit = oneOf(t, 2<<10, 64<<10), 1
	}
	w.cfg.MaxBytes = w.cfg.SlabSize * oneOf(t, 1, 2, 4, 8)
	if w.shedding {
		w.cfg.BlockTimeout = oneOf(t, 0, 2*time.Microsecond)
		w.cfg.DropWhenFull = w.cfg.BlockTimeout == 0
		w.cfg.UrgentTimeout = oneOf(t, 0, 0, 0, -1, 5*time.Microsecond)
	}
	if w.shedding || w.owned {
		w.cfg.DropNotice = func(dst []byte, records uint64) []byte { return fmt.Appendf(dst, "missing %d\n", records) }
	}
	if w.faults {
		w.cfg.StallTimeout, w.cfg.RetryFor = oneOf(t, -1, 20*time.Millisecond, 0), oneOf(t, 0, 0, -1, 3*time.Millisecond)
	}
	var err error
	if w.owned {
		w.writer, err = slabwriter.Open(w.open, w.cfg)
	} else {
		w.writer, err = slabwriter.NewWriter(w.newDestination(false), w.cfg)
	}
	check(err == nil, "making the Writer: %v", err)
}

func (w *writerTrial) open(context.Context) (io.WriteCloser, error) {
	if w.pause(5 * time.Microsecond); w.oneIn(4) {
		return nil, errOnPurpose
	}
	return w.newDestination(true), nil
}

func (w *writerTrial) write() {
	number, size := len(w.records), w.between(6, 24)*w.unit
	if !w.crowded && w.oneIn(12) {
		size = w.between(w.cfg.SlabSize-8, w.cfg.MaxBytes+w.cfg.SlabSize/2)
	}
	text := bytes.Repeat([]byte{byte('a' + number%26)}, size)
	copy(text, fmt.Sprint(number, " "))
	text[size-1] = '\n'
	r := &record{text: text, urgent: w.flushing && w.oneIn(6)}
	w.records = append(w.records, r)

	to, name := io.Writer(w.writer), "Write"
	if r.urgent {
		to, name = w.writer.Urgent(), "Urgent write"
	}
	var n int
	var err error
	p := bytes.Clone(text)
	w.time(fmt.Sprintf("%s of record %d", name, number), &r.write, func() { n, err = to.Write(p) })
	clear(p) // the Writer must not keep it
	if r.urgent && n == 0 && (errors.Is(err, slabwriter.ErrTooLarge) || errors.Is(err, slabwriter.ErrStalled)) {
		w.urgentDrops++
	}
	if r.refused = errors.Is(err, slabwriter.ErrClosed); r.refused {
		check(w.closeBegan, "Write returned ErrClosed before Close")
	} else if r.urgent && w.cfg.UrgentTimeout >= 0 && !errors.Is(err, slabwriter.ErrTooLarge) {
		w.vouch(r.write, err)
	}
}

func (w *writerTrial) flush() {
	w.pause(5 * time.Microsecond)
	switch n := w.between(1, 3); {
	case n == 1:
		w.waitForSync("Sync", w.writer.Sync)
	case n == 2 && w.owned:
		machine.Note("Reopen")
		w.gaveUp = errors.Is(w.writer.Reopen(), slabwriter.ErrStalled) || w.gaveUp
	default:
		_, _ = w.wait("Flush", w.writer.Flush)
	}
}

func (w *writerTrial) switchDestination() {
	w.pause(10 * time.Microsecond)
	earlier := w.destinations
	next := w.newDestination(false)
	_, err := w.wait("SetDestination", func() error { return w.writer.SetDestination(next) })
	if !errors.Is(err, slabwriter.ErrClosed) && !w.gaveUp {
		for _, d := range earlier {
			d.left = d.left || !d.owned
		}
	}
}

func (w *writerTrial) close() {
	w.closeBegan = true
	w.waitForSync("Close", w.writer.Close)
}

func (w *writerTrial) wait(name string, call func() error) (when interval, err error) {
	w.time(name, &when, func() { err = call() })
	w.vouch(when, err)
	return when, err
}

func (w *writerTrial) waitForSync(name string, call func() error) {
	if when, err := w.wait(name, call); err == nil {
		w.syncs = append(w.syncs, when)
	}
}

// vouch records the result of a call that waits for all earlier records.
func (w *writerTrial) vouch(when interval, err error) {
	switch {
	case err == nil:
		w.flushes = append(w.flushes, when)
	case errors.Is(err, slabwriter.ErrClosed):
	case errors.Is(err, slabwriter.ErrStalled):
		check(w.cfg.StallTimeout >= 0 || w.cfg.UrgentTimeout != 0, "a call with no time limit returned %v", err)
		w.gaveUp, w.reported = true, true
	default:
		check(w.faults, "nothing has failed, but a call returned %v", err)
		w.reported = true
	}
}

// stats checks that no counter is below what an earlier call has returned.
func (w *writerTrial) stats() slabwriter.Stats {
	machine.Note("Stats")
	before := w.seen
	st := w.writer.Stats()
	check(st.Records >= before.Records && st.Written >= before.Written && st.Dropped >= before.Dropped && st.Failed >= before.Failed,
		"Stats went from %+v to %+v", before, st)
	check(st.Records <= uint64(len(w.records)) && st.QueuedBytes >= 0 && st.QueuedBytes <= w.cfg.MaxBytes,
		"after %d Writes, with MaxBytes %d, Stats are %+v", len(w.records), w.cfg.MaxBytes, st)
	w.seen = st
	return st
}
