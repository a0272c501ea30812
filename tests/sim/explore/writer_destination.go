package main

import (
	"bytes"
	"io"
	"slices"
	"time"
)

// A destination takes its time, and checks how it is called.
type destination struct {
	*writerTrial
	owned, buffered bool

	data            []byte
	flushed, synced history // how much of data was out of its buffer, and how much on its disk

	inCall bool
	left   bool // SetDestination has promised that it gets no more calls
	closes int
}

// A history is the moments at which a length has grown.
type history []progress

type progress struct {
	length int
	at     moment
}

// reached returns the first moment with at least that length, or zero if there was none.
func (h history) reached(length int) moment {
	if i := slices.IndexFunc(h, func(p progress) bool { return p.length >= length }); i >= 0 {
		return h[i].at
	}
	return 0
}

// A bufferedDestination has a Flush and a Sync. Any other has its data on disk at once.
type bufferedDestination struct{ *destination }

func (w *writerTrial) newDestination(owned bool) io.WriteCloser {
	d := &destination{writerTrial: w, owned: owned, buffered: w.oneIn(3)}
	if w.destinations = append(w.destinations, d); d.buffered {
		return bufferedDestination{d}
	}
	return d
}

// call is the slow part of any call, and reports whether that is to fail.
func (d *destination) call() (fails bool) {
	check(!d.inCall, "two calls of a destination overlap")
	check(!d.left && d.closes == 0, "a destination was called after the Writer had left it")
	d.inCall = true
	if d.pause(4 * time.Microsecond); d.faults && d.oneIn(20) {
		d.pause(20 * time.Second)
	}
	d.inCall = false
	return d.faults && d.oneIn(4)
}

func (d *destination) Write(p []byte) (n int, err error) {
	offered := bytes.Clone(p)
	check(bytes.HasSuffix(p, []byte("\n")), "a call ends inside a record: %.80q", p)
	if n = len(p); d.call() {
		n, err = oneOf(d.trial, 0, d.between(0, len(p))), errOnPurpose
	}
	check(bytes.Equal(p, offered), "a call's bytes changed while it ran")
	if d.data = append(d.data, p[:n]...); !d.buffered {
		d.flush()
		d.synced = d.flushed
	}
	return n, err
}

func (d bufferedDestination) Flush() error {
	if d.call() {
		return errOnPurpose
	}
	d.flush()
	return nil
}

// Sync covers only what has left the buffer.
func (d bufferedDestination) Sync() error {
	if d.call() {
		return errOnPurpose
	}
	if n := len(d.flushed); n > 0 {
		d.synced = append(d.synced, progress{d.flushed[n-1].length, d.now()})
	}
	return nil
}

// Close delivers the buffer.
func (d *destination) Close() error {
	check(d.owned, "a destination that the Writer does not own was closed")
	d.closes++
	d.flush()
	return nil
}

func (d *destination) flush() { d.flushed = append(d.flushed, progress{len(d.data), d.now()}) }
