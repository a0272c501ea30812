//go:build !amd64 || race || purego

package slabwriter

import "sync/atomic"

// A releaseCounter has one writer at a time. Whoever loads a sum also sees what
// the writer stored before it.
type releaseCounter struct{ atomic.Uint64 }
