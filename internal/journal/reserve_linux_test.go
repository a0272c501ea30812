package journal

import (
	"syscall"
	"testing"
)

func TestReservationEndsThoughLongCallsAreInterrupted(t *testing.T) {
	const size = 100<<20 + 1
	var reserved, calls int64
	err := inPieces(size, func(offset, n int64) error {
		if calls++; offset != reserved || calls > 1000 {
			t.Fatalf("call %d is for offset %d, with %d bytes reserved", calls, offset, reserved)
		}
		if n > 1<<20 {
			return syscall.EINTR
		}
		reserved += n
		return nil
	})
	if err != nil || reserved != size {
		t.Errorf("reserved %d bytes, with error %v", reserved, err)
	}
}
