//go:build !linux

package slabwriter

// yieldThread does nothing where package syscall has no way to yield a core.
func yieldThread() {}
