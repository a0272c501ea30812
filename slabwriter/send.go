package slabwriter

import "errors"

const noticeCapacity = 512

// send writes o.unsent, resuming short writes and retrying failed ones. It
// returns the cause if it gives up, with the remainder left in o.unsent.
func (o *output) send() error {
	for pause := minRetryPause; len(o.unsent) > 0 && !o.retired; {
		n, err := o.write()
		if err == nil || len(o.unsent) == 0 {
			continue
		}
		if errors.Is(err, errPanic) {
			return err
		}
		left := o.health.retryTimeLeft(o.w.cfg.RetryFor)
		if left <= 0 {
			return err
		}
		if n > 0 {
			pause = minRetryPause
			continue
		}
		o.sleep(min(pause, left))
		pause = min(2*pause, maxRetryPause)
	}
	return nil
}

// write makes one call with o.unsent, and notes how the destination is doing.
func (o *output) write() (int, error) {
	w, p := o.w, o.unsent
	w.stats.WriteCalls++
	o.enter()
	n, err := o.dst.write(p)
	if o.exit(); o.retired {
		return 0, nil
	}
	if n > 0 {
		o.unsent = p[n:]
		o.health.renew()
		w.progress()
	}
	if err == nil {
		o.health.succeed()
		w.hooks.recovered()
		return n, nil
	}
	w.stats.WriteErrors++
	if o.health.state == healthy {
		w.hooks.failed(err)
	}
	o.health.falter(err)
	return n, err
}

// call runs the destination's Flush or Sync.
func (o *output) call(method func(destination) error) error {
	o.enter()
	err := method(o.dst)
	if o.exit(); err == nil && !o.retired {
		o.w.progress()
	}
	return err
}

func (o *output) enter() {
	o.phase = calling
	o.w.mu.Unlock()
}

func (o *output) exit() {
	o.w.lock()
	o.phase = working
}

// repair writes what must come before the next record: the rest of a torn one,
// and a notice of drops. What it cannot write stays owed.
func (o *output) repair() {
	w := o.w
	if len(o.torn) > 0 {
		o.unsent = o.torn
		if o.send() != nil || o.retired {
			o.torn = o.unsent
			return
		}
		o.torn = nil
	}
	dropped := w.unreported
	if dropped == 0 {
		return
	}
	w.mu.Unlock()
	notice := o.notice(dropped)
	w.lock()
	o.unsent = notice
	untouched := o.send() != nil && len(o.unsent) == len(notice)
	if !untouched && !o.retired {
		o.torn, w.unreported = o.unsent, 0
	}
}

func (o *output) notice(dropped uint64) []byte {
	defer func() { _ = recover() }()
	if o.scratch == nil {
		o.scratch = make([]byte, 0, noticeCapacity)
	}
	return o.w.cfg.DropNotice(o.scratch, dropped)
}
