package slabwriter

import (
	"bytes"
	"time"
)

const (
	// A producer in mid-record is normally a few nanoseconds from its commit.
	// Output looks commitSpins times, and then sleeps between looks.
	commitSpins    = 1000
	minCommitPause = 20 * time.Microsecond
	maxCommitPause = 5 * time.Millisecond
)

// A phase is what the output goroutine is doing.
type phase uint8

const (
	working phase = iota
	idle          // asleep for lack of work
	calling       // inside the destination
)

// An output is the goroutine that makes every call to one destination. It
// holds Writer.mu, which guards its fields, except while it calls out or
// sleeps. It may be retired at those times, so it checks after each one, and
// then leaves the queue to its successor.
type output struct {
	w       *Writer
	dst     destination
	wake    chan struct{}
	timer   *time.Timer
	phase   phase
	retired bool

	batchEnd int     // the head slab's records up to here are being sent; 0: none
	unsent   []byte  // what the destination has yet to take of that, or of a repair
	torn     []byte  // the rest of a record that was cut and then given up on
	lender   *waiter // whose memory an abandoned call reads
	scratch  []byte  // for notices

	health health
}

func (w *Writer) startOutput(dst destination) {
	w.out = &output{w: w, dst: dst, wake: make(chan struct{}, 1)}
	go w.out.run()
}

func (o *output) run() {
	w, q := o.w, &o.w.queue
	w.lock()
	for !o.retired {
		dropped := w.gaps.take(q.front())
		w.unreported += dropped
		if dropped > 0 || w.unreported > 0 && o.health.state == healthy {
			o.repair()
		} else if o.reached(w.flushes.head) {
			o.serveFlushes()
		} else if q.head == nil {
			o.rest(0)
		} else if wait := o.headDueIn(); wait > 0 {
			o.rest(wait)
		} else {
			o.deliver(q.head)
		}
	}
	if o.lender != nil {
		o.lender.finish(nil)
	}
	w.mu.Unlock()
}

// headDueIn returns how much longer the first slab may gather records.
func (o *output) headDueIn() time.Duration {
	w := o.w
	if w.queue.sealed > 0 || w.flushes.head != nil || w.blocked.head != nil {
		return 0
	}
	return w.cfg.FlushInterval - time.Since(w.queue.head.openedAt)
}

// deliver writes the next batch of the head slab's records, or gives up on it.
func (o *output) deliver(s *slab) {
	o.w.queue.seal(s)
	if !o.awaitCommits(s) {
		return
	}
	if o.repair(); o.retired {
		return
	}
	o.batchEnd = o.nextBatchEnd(s)
	o.unsent = s.buf[s.start(s.settled):s.start(o.batchEnd):s.start(o.batchEnd)]
	if len(o.torn) > 0 {
		o.settleBatch(o.health.cause) // nothing may follow half a record
	} else if err := o.send(); !o.retired {
		o.settleBatch(err)
	}
}

// awaitCommits waits for the producers that are still copying into s.
func (o *output) awaitCommits(s *slab) bool {
	for range commitSpins {
		if s.complete() {
			return true
		}
	}
	for pause := minCommitPause; !o.retired && !s.complete(); pause = min(2*pause, maxCommitPause) {
		o.sleep(pause)
	}
	return !o.retired
}

// nextBatchEnd returns where the next call ends: at the end of the slab, at a
// gap, or at the last boundary within MaxWrite.
func (o *output) nextBatchEnd(s *slab) int {
	end := s.records()
	if g := o.w.gaps; len(g) > 0 && g[0].at.slab == s.number {
		end = min(end, g[0].at.records)
	}
	from := s.start(s.settled)
	if limit := o.dst.maxWrite; limit > 0 && s.start(end)-from > limit {
		end = max(s.settled+1, s.wholeRecords(from+limit))
	}
	return end
}

// settleBatch counts the records that the destination has taken whole. With a
// cause it gives up on the rest of the batch; without, they stay queued.
func (o *output) settleBatch(cause error) {
	w, s := o.w, o.w.queue.head
	sent := s.start(o.batchEnd) - len(o.unsent)
	whole := s.wholeRecords(sent)
	w.stats.Written += uint64(whole - s.settled)
	w.stats.WrittenBytes += uint64(s.start(whole) - s.start(s.settled))
	s.settled = whole
	if cause != nil {
		if sent > s.start(whole) && !o.retired {
			o.torn = bytes.Clone(s.buf[sent:s.start(whole+1)])
		}
		w.stats.Failed += uint64(o.batchEnd - whole)
		s.settled = o.batchEnd
		w.lose(cause)
	}
	o.batchEnd, o.unsent = 0, nil
	if s.settled == s.records() {
		if s.lender != nil {
			s.lender.finish(nil)
		}
		w.queue.pop()
		w.admit()
	}
}

// reached reports whether there is an r, and output has passed its records.
func (o *output) reached(r *waiter) bool {
	q := &o.w.queue
	return r != nil && (q.head == nil || !r.upTo.after(q.front()))
}

// serveFlushes answers the flushes that have been reached, with one call of the
// destination's Flush and Sync for them all.
func (o *output) serveFlushes() {
	w := o.w
	if o.repair(); o.retired {
		return
	}
	var sync, stop bool
	for r := w.flushes.head; o.reached(r); r = r.behind {
		r.serving = true
		stop = stop || r.op == syncAndStop
		sync = sync || stop || r.op == flushAndSync
		if r.op == flushAndSwitch {
			break // those behind it are for the next destination
		}
	}
	flushErr := o.call(destination.flush)
	syncErr := flushErr
	if sync && !o.retired {
		syncErr = join(flushErr, o.call(destination.sync))
	}
	if o.retired {
		return
	}
	if stop {
		w.stop(syncErr)
		return
	}
	for r := w.flushes.head; r != nil && r.serving; r = w.flushes.head {
		w.lost = nil // r carries it
		if r.op == flushAndSync {
			r.finish(syncErr)
		} else {
			r.finish(flushErr)
		}
		if r.op == flushAndSwitch {
			w.switchOutput(r.next)
		}
	}
}

// retire takes the queue away from o. A call that hangs is abandoned with its
// records and their memory. Between two tries of a batch, what is left of it
// fails with cause or, for nil, stays queued.
func (o *output) retire(cause error) {
	w := o.w
	o.retired = true
	o.interrupt()
	for r := w.flushes.head; r != nil; r = r.behind {
		if r.serving && o.phase == calling {
			r.err = join(r.err, ErrStalled) // its records may be in that destination's buffer
		}
		r.serving = false
	}
	switch s := w.queue.head; {
	case o.batchEnd == 0:
	case o.phase == calling:
		s.forfeit = true
		o.lender, s.lender = s.lender, nil
		o.settleBatch(ErrStalled)
	default:
		o.settleBatch(cause)
	}
}

// rest sleeps until there is work.
func (o *output) rest(d time.Duration) {
	o.w.block.spent, o.w.stall.spent = false, false // nothing is stuck
	o.phase = idle
	o.sleep(d)
	o.phase = working
}

// sleep releases the mutex until an interrupt, or for d if that is not zero.
func (o *output) sleep(d time.Duration) {
	o.w.mu.Unlock()
	if d == 0 {
		<-o.wake
	} else {
		select {
		case <-o.wake:
			o.timer.Stop()
		case <-startTimer(&o.timer, d):
		}
	}
	o.w.lock()
}

func (o *output) interrupt() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}
