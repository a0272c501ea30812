package slabwriter

import (
	"fmt"
	"time"
)

// A watchdog closes an owned network connection whose call has hung for
// StallTimeout, which makes the call fail. It counts time in slices, as await
// does, so that a stopped process is not taken for a stall. Writer.mu guards it.
type watchdog struct {
	timer  *time.Timer
	dueAt  time.Time     // the end of this slice; zero while no call is watched
	waited time.Duration // in the slices so far
}

func (o *output) armWatchdog() {
	if o.dst.network && o.dst.closer != nil && o.w.cfg.StallTimeout > 0 {
		o.startWatchdogSlice()
	}
}

func (o *output) startWatchdogSlice() {
	d := &o.watchdog
	slice := nextSlice(o.w.cfg.StallTimeout, d.waited)
	d.dueAt, d.waited = time.Now().Add(slice), d.waited+slice
	if d.timer == nil {
		d.timer = time.AfterFunc(slice, o.endWatchdogSlice)
	} else {
		d.timer.Reset(slice)
	}
}

func (o *output) endWatchdogSlice() {
	o.w.lock()
	defer o.w.unlock()
	switch d := &o.watchdog; {
	case d.dueAt.IsZero() || time.Now().Before(d.dueAt): // it was for an earlier call
	case d.waited < o.w.cfg.StallTimeout:
		o.startWatchdogSlice()
	default:
		o.dst.broken = true
		o.dst.closeInBackground()
	}
}

// disarmWatchdog returns the call's error, with the reason if the watchdog
// caused it.
func (o *output) disarmWatchdog(err error) error {
	if o.watchdog.stop() && o.dst.broken && err != nil {
		return fmt.Errorf("%w: %w", ErrStalled, err)
	}
	return err
}

// stop reports whether a call was being watched.
func (d *watchdog) stop() bool {
	if d.dueAt.IsZero() {
		return false
	}
	d.dueAt, d.waited = time.Time{}, 0
	d.timer.Stop()
	return true
}
