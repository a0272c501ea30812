//go:build !purego

package proc

import (
	"runtime"
	_ "unsafe" // for go:linkname
)

// Pin returns a small number that no other goroutine holds until Unpin.
func Pin() int { return procPin() }

// Unpin gives back the number that Pin returned.
func Unpin(int) { procUnpin() }

// stopTheWorld uses the cheapest public call that stops the world and changes nothing.
func stopTheWorld() { runtime.ReadMemStats(new(runtime.MemStats)) }

// awaitSeats has work to do only in pin_purego.go.
func awaitSeats() {}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
