package main

import (
	"bytes"
	"slices"
	"strconv"
)

// An arrival is a record in the output, after notices of so many missing ones.
type arrival struct {
	*record
	noticed uint64
}

// verify checks what the destinations have against what the callers saw.
func (w *writerTrial) verify() {
	arrivals, noticed := w.readOutput()
	w.verifyOrder(arrivals)

	st, arrived, accepted := w.stats(), uint64(len(arrivals)), uint64(0)
	for _, r := range w.records {
		if !r.refused {
			accepted++
		}
	}
	missing := st.Dropped
	if w.owned {
		missing += st.Failed
	}
	hasNotices := w.cfg.DropNotice != nil
	for _, p := range []struct {
		property string
		holds    bool
	}{
		{"every Write is a record", st.Records == accepted},
		{"every record is accounted for", st.Records == st.Written+st.Dropped+st.Failed && st.QueuedBytes == 0 && st.Waiting == 0},
		{"written records arrive", st.Written <= arrived},
		{"dropped records do not", arrived <= st.Written+st.Failed},
		{"only shedding drops records unannounced", st.Dropped == w.urgentDrops || w.shedding},
		{"only faults lose records", st.Failed == 0 || w.faults},
		{"a loss is reported", st.Failed == 0 || w.reported},
		{"notices count every drop", noticed == missing || !hasNotices || w.faults},
		{"notices count nothing twice", noticed <= missing || w.gaveUp},
	} {
		check(p.holds, "it is not true that %s: %d accepted, %d arrived, %d noticed, %+v", p.property, accepted, arrived, noticed, st)
	}
	if !w.faults {
		verifyWaits(w.flushes, arrivals, "a flush returned before %.4q had arrived", func(r *record) moment { return r.arrived })
		verifyWaits(w.syncs, arrivals, "a Sync returned before %.4q was synced", func(r *record) moment { return r.synced })
	}
	if !w.faults && !w.unordered && hasNotices {
		w.verifyNotices(arrivals)
	}
}

// readOutput checks that each line is a whole record or notice, and that no record
// comes twice.
func (w *writerTrial) readOutput() (arrivals []arrival, noticed uint64) {
	// One from Open comes before any from SetDestination, even if it was opened later.
	destinations := slices.Concat(
		slices.DeleteFunc(slices.Clone(w.destinations), func(d *destination) bool { return !d.owned }),
		slices.DeleteFunc(slices.Clone(w.destinations), func(d *destination) bool { return d.owned }))
	for _, d := range destinations {
		check(!d.owned || d.closes == 1, "a destination from Open was closed %d times", d.closes)
		end := 0
		for line := range bytes.Lines(d.data) {
			if end += len(line); w.faults && line[len(line)-1] != '\n' {
				break // a cut record may be the last thing that a destination gets
			}
			if count, ok := bytes.CutPrefix(line, []byte("missing ")); ok {
				n, err := strconv.ParseUint(string(bytes.TrimSpace(count)), 10, 64)
				check(err == nil, "a notice is torn: %.80q", line)
				noticed += n
				continue
			}
			digits, _, _ := bytes.Cut(line, []byte(" "))
			number, err := strconv.ParseUint(string(digits), 10, 16)
			check(err == nil && int(number) < len(w.records) && bytes.Equal(line, w.records[number].text), "a record is torn: %.80q", line)
			r := w.records[number]
			check(!r.refused, "record %d arrived, although its Write returned ErrClosed", number)
			check(!slices.ContainsFunc(arrivals, func(a arrival) bool { return a.record == r }), "record %d arrived twice", number)
			r.arrived, r.synced = d.flushed.reached(end), d.synced.reached(end)
			arrivals = append(arrivals, arrival{r, noticed})
		}
	}
	return arrivals, noticed
}

func (w *writerTrial) verifyOrder(arrivals []arrival) {
	for i, first := range arrivals {
		for _, later := range arrivals[i+1:] {
			overtook := later.write.endedBefore(first.write.start)
			check(!overtook || w.unordered && !first.urgent, "%.4q arrived before %.4q, which was written first", first.text, later.text)
		}
	}
}

// verifyWaits checks that none of the calls has returned before a record that it covers was done.
func verifyWaits(calls []interval, arrivals []arrival, failure string, doneAt func(*record) moment) {
	for _, call := range calls {
		for _, a := range arrivals {
			isCovered, done := a.write.endedBefore(call.start) || a.write == call, doneAt(a.record)
			check(!isCovered || done != 0 && done < call.end, failure, a.text)
		}
	}
}

// verifyNotices checks that each notice stands where its records would have been.
func (w *writerTrial) verifyNotices(arrivals []arrival) {
	for _, a := range arrivals {
		var least, most uint64
		for _, r := range w.records {
			if r.arrived == 0 && !r.refused && r.write.endedBefore(a.write.start) {
				least++
			}
			if r.arrived == 0 && !r.refused && !a.write.endedBefore(r.write.start) {
				most++
			}
		}
		check(least <= a.noticed && a.noticed <= most, "%.4q follows notices of %d records, not of %d to %d", a.text, a.noticed, least, most)
	}
}
