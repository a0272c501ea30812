// Package proc gives a goroutine exclusive use of a processor's number, so
// that state indexed by that number needs no lock.
//
// Between Pin and Unpin, code must not panic, block, pin again, call a user's
// function or call weak.Pointer.Value: the runtime answers with a fatal error.
// It may allocate. A number can exceed any earlier GOMAXPROCS, so check it
// against the bound of what it indexes on every Pin.
//
// The race detector does not see that two sections with one number are
// ordered. Callers hide that state from it or tell it; see package race.
package proc
