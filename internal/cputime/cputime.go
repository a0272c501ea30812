// Package cputime reads the process's CPU time, for benchmarks and examples.
package cputime

import "time"

// Used returns the user and system time of the process so far, or 0 on a platform
// that does not tell.
func Used() time.Duration { return used() }
