package writer_test

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/percore/percore/slabwriter"
)

// verify checks what the destinations have against what the callers saw.
func (r *run) verify(stats slabwriter.Stats) {
	var (
		seen                   = map[int]bool{}
		lastBegan              int64
		noticed, calls, failed uint64
		arrivedBytes           uint64
	)
	sinks, troubled, noticeable := r.sinks, false, stats.Dropped
	if r.supplier != nil {
		sinks, troubled = slices.Concat(r.supplier.destinations(), sinks), r.supplier.troubles.Load() > 0
		noticeable += stats.Failed
	}
	r.verifyOwnership()
	for i, sink := range sinks {
		offers, data := sink.state()
		calls += uint64(len(offers))
		failed += r.verifyCalls(sink, offers, data)
		for line := range bytes.Lines(data[:len(data)-sink.unflushed]) {
			var number int
			if line[len(line)-1] != '\n' {
				break // a cut record may be the last thing that a destination gets
			}
			if _, err := fmt.Sscanf(string(line), "dropped %d\n", &number); err == nil {
				noticed += uint64(number)
				continue
			}
			_, err := fmt.Sscanf(string(line), "%d ", &number)
			switch {
			case err != nil || number >= len(r.attempts) || !bytes.Equal(line, recordOf(number, r.attempts[number].size)):
				r.t.Fatalf("destination %d has a torn record: %q", i, line)
			case r.attempts[number].refused:
				r.t.Fatalf("record %d arrived after ErrClosed", number)
			case seen[number]:
				r.t.Fatalf("record %d arrived twice", number)
			case !r.cfg.Unordered && r.attempts[number].returned < lastBegan:
				r.t.Fatalf("record %d was overtaken by a later Write", number)
			}
			seen[number] = true
			arrivedBytes += uint64(len(line))
			lastBegan = max(lastBegan, r.attempts[number].began)
		}
	}
	arrived, taken := uint64(len(seen)), uint64(0)
	for _, a := range r.attempts {
		if !a.refused {
			taken++
		}
	}
	troubled = troubled || failed > 0 || r.buffered && stats.WriteErrors > 0 || r.stalled
	for property, holds := range map[string]bool{
		"every Write is a record":          stats.Records == taken,
		"every record is accounted for":    stats.Records == stats.Written+stats.Dropped+stats.Failed && stats.QueuedBytes == 0,
		"written records arrive":           stats.Written <= arrived && stats.WrittenBytes <= arrivedBytes,
		"dropped records do not":           arrived <= stats.Written+stats.Failed,
		"bytes are counted":                stats.Failed > 0 || stats.WrittenBytes == arrivedBytes,
		"calls are counted":                stats.WriteCalls == calls || r.buffered, // a retry may only flush
		"errors are counted":               stats.WriteErrors == failed || r.stalled && stats.WriteErrors < failed || r.buffered,
		"a loss is reported":               stats.Failed == 0 || r.reported,
		"only faults lose records":         stats.Failed == 0 || troubled,
		"an outage alone loses none":       stats.Failed == 0 || !r.mustKeepAll(),
		"only a limited wait drops":        stats.Dropped == 0 || r.mayDrop(),
		"notices count every drop":         noticed == stats.Dropped || troubled,
		"Close leaves no notice owed":      noticed == noticeable || !r.mustNoticeAll(sinks),
		"notices count no drop twice over": noticed <= noticeable || r.stalled,
	} {
		if !holds {
			r.t.Errorf("not true that %s: %+v; %d arrived, %d noticed, %d calls, %d failed calls",
				property, stats, arrived, noticed, calls, failed)
		}
	}
}

func (r *run) mayDrop() bool {
	tooLarge := slices.ContainsFunc(r.attempts, func(a attempt) bool { return r.isTooLarge(a.size, true) || r.isTooLarge(a.size, false) })
	return r.sheds() || r.stalled || tooLarge
}

func (r *run) sheds() bool { return r.cfg.DropWhenFull || r.cfg.BlockTimeout > 0 }

// mustKeepAll reports whether nothing has happened that allows a record to fail.
func (r *run) mustKeepAll() bool {
	if r.supplier == nil || r.cfg.RetryFor != 0 || r.cfg.MaxBytes != roomForAll || !r.patient || r.inUse > 0 || len(r.endings) > 0 {
		return false
	}
	refusals := 0 // enough of them make a record look bad
	for _, d := range r.supplier.destinations() {
		calls, data := d.state()
		if slices.ContainsFunc(calls, func(c call) bool { return c.Panics }) {
			return false
		}
		if len(calls) > 0 && len(data) == 0 {
			refusals++
		}
	}
	return refusals < 4
}

// mustNoticeAll reports whether nothing has happened that can cost a notice.
func (r *run) mustNoticeAll(sinks []*faulty) bool {
	return r.calmEnd && !r.stalled && r.inUse == 0 && !slices.ContainsFunc(sinks, func(d *faulty) bool {
		calls, _ := d.state()
		return d.unflushed > 0 || slices.ContainsFunc(calls, func(c call) bool { return c.Panics })
	})
}

// verifyOwnership checks that the Writer has closed what it opened, and no more.
func (r *run) verifyOwnership() {
	if slices.ContainsFunc(r.sinks, func(d *faulty) bool { return d.closes.Load() > 0 }) {
		r.t.Errorf("a destination that is not owned was closed")
	}
	if r.supplier == nil {
		return
	}
	if r.supplier.overlapped.Load() {
		r.t.Errorf("calls of open overlapped")
	}
	for i, d := range r.supplier.destinations() {
		if d.closes.Load() != 1 || d.usedClosed.Load() {
			r.t.Errorf("destination %d was closed %d times; used afterwards: %v", i, d.closes.Load(), d.usedClosed.Load())
		}
		if calls, _ := d.state(); len(calls) > 0 && slices.ContainsFunc(calls[:len(calls)-1], call.failed) {
			r.t.Errorf("destination %d was kept after a failed call", i)
		}
	}
}

// verifyCalls checks the shape of each call, and returns how many failed.
func (r *run) verifyCalls(sink *faulty, calls []call, data []byte) (failed uint64) {
	if sink.overlapped.Load() {
		r.t.Errorf("calls overlapped")
	}
	for i, c := range calls {
		if c.failed() {
			failed++
		}
		taken := data[c.at:]
		if i+1 < len(calls) {
			taken = data[c.at:calls[i+1].at]
		}
		switch {
		case !bytes.HasSuffix(c.offered, []byte("\n")):
			r.t.Errorf("a call ends inside a record: %q", c.offered)
		case r.cfg.MaxWrite > 0 && len(c.offered) > r.cfg.MaxWrite && bytes.Count(c.offered, []byte("\n")) > 1:
			r.t.Errorf("a call of several records has %d bytes", len(c.offered))
		case !bytes.HasPrefix(c.offered, taken):
			r.t.Errorf("a call's bytes changed while it ran")
		}
	}
	return failed
}
