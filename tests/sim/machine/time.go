package machine

import (
	"context"
	"errors"
	"reflect"
	"time"
)

// epoch is a real time, because the library takes one without a monotonic reading
// for a sign that it is in a testing/synctest bubble.
var epoch = time.Now()

// Now is time.Now.
func Now() time.Time {
	step(ReadClock, "Now", 0, 0)
	return epoch.Add(Elapsed())
}

// Elapsed returns the time of the latest step, and is not a step itself.
func Elapsed() time.Duration {
	if m == nil {
		return 0
	}
	return time.Duration(m.now / Nanosecond)
}

// Since is time.Since.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Spin keeps the goroutine busy for d.
func Spin(d time.Duration) { m.running.clock += Span(d) }

// Sleep is time.Sleep.
func Sleep(d time.Duration) { Receive(After(d)) }

// A Timer is time.Timer.
type Timer struct {
	C <-chan time.Time

	c       chan time.Time // nil for AfterFunc
	f       func()
	pending bool
	stops   int // an event from before the latest Stop is void
}

// NewTimer is time.NewTimer.
func NewTimer(d time.Duration) *Timer {
	c := make(chan time.Time, 1)
	t := &Timer{C: c, c: c}
	t.Reset(d)
	return t
}

// After is time.After.
func After(d time.Duration) <-chan time.Time { return NewTimer(d).C }

// AfterFunc is time.AfterFunc.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{f: f}
	t.Reset(d)
	return t
}

// Stop reports whether it has prevented the timer's call, or a receive of its tick.
func (t *Timer) Stop() bool {
	step(Call, "Timer", 0, 0)
	prevented := t.pending || len(t.c) > 0
	if len(t.c) > 0 {
		<-t.c
	}
	t.pending = false
	t.stops++
	return prevented
}

// Reset stops the timer, and sets it again.
func (t *Timer) Reset(d time.Duration) bool {
	prevented := t.Stop()
	t.pending = true
	stops := t.stops
	schedule(&event{at: m.now + Span(max(d, 0)), timer: func() {
		if t.stops == stops {
			t.fire()
		}
	}})
	return prevented
}

func (t *Timer) fire() {
	if t.pending = false; t.f != nil {
		start(t.f)
		return
	}
	t.c <- epoch.Add(Elapsed())
	retrySelectsOn(reflect.ValueOf(t.c))
}

// WithCancel is context.WithCancel.
func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := withCancelCause(parent)
	return ctx, func() { cancel(nil) }
}

// withCancelCause returns a real context. Its channel and those of its children are
// closed where the machine cannot see it, so every select that waits on a channel
// without a buffer tries again.
func withCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	return ctx, func(cause error) {
		step(Call, "cancel", 0, 0)
		cancel(cause)
		retrySelects(func(c Case) bool { return !c.channel.IsNil() && c.channel.Cap() == 0 })
	}
}

// WithTimeout is context.WithTimeout, except that Deadline does not tell of it.
func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := withCancelCause(parent)
	timer := AfterFunc(d, func() { cancel(context.DeadlineExceeded) })
	return timeoutContext{ctx}, func() {
		timer.Stop()
		cancel(nil)
	}
}

type timeoutContext struct{ context.Context }

func (c timeoutContext) Err() error {
	if errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return c.Context.Err()
}
