package experiments

import (
	"syscall"
	"time"
	"unsafe"
)

// waitOnProcessor waits a moment, in a way that the Go scheduler does not hear of.
// So the caller keeps its processor, and leaves its core to others.
func waitOnProcessor() {
	moment := syscall.NsecToTimespec(int64(2 * time.Millisecond))
	_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&moment)), 0, 0) // an early return is as good
}
