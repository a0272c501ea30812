package bubble_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/percore/percore/internal/bubble"
)

const advice = `Inside expects time.Now to have a monotonic reading (printed as "m=") outside a bubble, and none inside.
If this release of Go has changed that, do not skip this test: the comment on Inside says what breaks.
Look in testing/synctest for a way to ask, or in the runtime's time_runtimeNow for another difference,
and rewrite Inside with it. Use build tags if older releases still need the present way.`

// wantInside asks on this goroutine, on a new one, and in a timer's function,
// which is where the pools' ticks ask.
func wantInside(t *testing.T, want bool) {
	t.Helper()
	readings := make(chan time.Time, 1)
	read := func() { readings <- time.Now() }
	for where, start := range map[string]func(){
		"the test's goroutine": read,
		"a new goroutine":      func() { go read() },
		"a timer's function":   func() { time.AfterFunc(0, read) },
	} {
		start()
		if now := <-readings; bubble.Inside(now) != want {
			t.Fatalf("%s, in %s: Inside(%v) = %v, want %v.\n%s", runtime.Version(), where, now, !want, want, advice)
		}
	}
}

func TestInsideABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantInside(t, true)
		time.Sleep(time.Hour + time.Nanosecond) // the answer must not depend on the clock's first value
		wantInside(t, true)
	})
}

func TestOutsideABubble(t *testing.T) {
	wantInside(t, false)
	synctest.Test(t, func(*testing.T) {})
	wantInside(t, false) // a bubble that has ended leaves no trace
}
