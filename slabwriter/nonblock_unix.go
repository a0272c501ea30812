//go:build unix

package slabwriter

import "syscall"

// openWithoutWaiting makes a FIFO that nobody reads an error, and not a hang.
const openWithoutWaiting = syscall.O_NONBLOCK
