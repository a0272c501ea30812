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

	data     []byte
	durable  int // how much of data is out of its buffer
	progress []progress

	inCall bool
	left   bool // SetDestination has promised that it gets no more calls
	closes int
}

// A progress is a moment when a destination's data was durable up to some length.
type progress struct {
	length int
	at     moment
}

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
		d.makeDurable()
	}
	return n, err
}

func (d bufferedDestination) Flush() error {
	if d.call() {
		return errOnPurpose
	}
	d.makeDurable()
	return nil
}

// Close delivers the buffer.
func (d *destination) Close() error {
	check(d.owned, "a destination that the Writer does not own was closed")
	d.closes++
	d.makeDurable()
	return nil
}

func (d *destination) makeDurable() {
	d.durable = len(d.data)
	d.progress = append(d.progress, progress{d.durable, d.now()})
}

// durableAt returns when data was durable up to a length, or zero if it never was.
func (d *destination) durableAt(length int) moment {
	if i := slices.IndexFunc(d.progress, func(p progress) bool { return p.length >= length }); i >= 0 {
		return d.progress[i].at
	}
	return 0
}
