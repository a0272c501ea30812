//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// ignoreBrokenPipe makes a closed standard output an error, and not a silent death.
func ignoreBrokenPipe() { signal.Ignore(syscall.SIGPIPE) }
