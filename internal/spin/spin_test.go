package spin

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestUntilStopsAtSuccessOrAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it must end although the clock stands still
		looks := 0
		if !Until(time.Second, func() bool { looks++; return looks == 3 }) || looks != 3 {
			t.Errorf("success at the third look was seen after %d", looks)
		}
		looks = 0
		if Until(10*betweenLooks, func() bool { looks++; return false }) || looks != 11 {
			t.Errorf("gave up after %d looks, want 11", looks)
		}
	})
}

func TestCalibrationSurvivesAClockThatStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := calibrate(); got != 8000 {
			t.Errorf("%d rounds a microsecond, want the upper limit", got)
		}
	})
}

func BenchmarkBackOff(b *testing.B) {
	for b.Loop() {
		For(BackOff)
	}
}
