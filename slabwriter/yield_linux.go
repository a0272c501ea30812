package slabwriter

import "syscall"

// yieldThread offers this thread's core to another thread that is ready to run.
func yieldThread() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
